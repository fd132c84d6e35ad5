/* pqm4's interface to Keccak-f[1600]. A state is 200 bytes, starts as zeros, and is otherwise
 * opaque. SPDX-License-Identifier: MIT */
#ifndef KECCAKF1600_H
#define KECCAKF1600_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void KeccakF1600_StatePermute(uint64_t *state);
void KeccakF1600_StateXORBytes(uint64_t *state, const unsigned char *data, unsigned offset,
                               unsigned length);
void KeccakF1600_StateExtractBytes(uint64_t *state, unsigned char *data, unsigned offset,
                                   unsigned length);

#ifdef __cplusplus
}
#endif

#endif
