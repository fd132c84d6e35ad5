/* ML-DSA.KeyGen_internal. */
#ifndef ASMLOOM_MLDSA_KEYGEN_H
#define ASMLOOM_MLDSA_KEYGEN_H

#include "mldsa_expand.h"

/* The caller lends a queue, so that the frames to wipe stay short however many lanes it has, and
 * memory: s1, s2 and a row of t, which are wiped, then the rows of A. */
#define KEYGEN_POLYS(k, l) ((l) + (k) + 1 + ROWS_HELD * (l))

OWN_FRAME void asmloom_keygen(const scheme *s, keccak_queue *queue, poly *memory, uint8_t *pk,
                              uint8_t *sk, const uint8_t seed[SEED_BYTES]);

/* `rebuilt` is scratch of a secret key's size. */
OWN_FRAME int asmloom_derive_pk(const scheme *s, keccak_queue *queue, poly *memory,
                                uint8_t *rebuilt, uint8_t *pk, const uint8_t *sk);

#endif
