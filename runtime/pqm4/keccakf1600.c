/* pqm4's functions on a Keccak state.
 * SPDX-License-Identifier: MIT */
#include "keccakf1600.h"

#include <string.h>

#include "runtime_interleaving.h"

/* In keccak.S. */
void KeccakF1600_keccak(uint64_t *state);

void KeccakF1600_StatePermute(uint64_t *state) {
    KeccakF1600_keccak(state);
}

/* Of `length` bytes from `offset`, how many lie in the first word. */
static unsigned in_word(unsigned offset, unsigned length) {
    const unsigned room = 8 - offset % 8;
    return length < room ? length : room;
}

void KeccakF1600_StateXORBytes(uint64_t *state, const unsigned char *data, unsigned offset,
                               unsigned length) {
    for (unsigned count; length; data += count, offset += count, length -= count) {
        uint64_t bytes = 0;
        count = in_word(offset, length);
        if (count == 8) {
            memcpy(&bytes, data, 8);
        } else {
            for (unsigned i = count; i--;) {
                bytes = bytes << 8 | data[i];
            }
            bytes <<= 8 * (offset % 8);
        }
        state[offset / 8] ^= to_word_inline(bytes);
    }
}

void KeccakF1600_StateExtractBytes(uint64_t *state, unsigned char *data, unsigned offset,
                                   unsigned length) {
    for (unsigned count; length; data += count, offset += count, length -= count) {
        uint64_t bytes = from_word(state[offset / 8]);
        count = in_word(offset, length);
        if (count == 8) {
            memcpy(data, &bytes, 8);
        } else {
            bytes >>= 8 * (offset % 8);
            for (unsigned i = 0; i < count; i++, bytes >>= 8) {
                data[i] = (unsigned char)bytes;
            }
        }
    }
}
