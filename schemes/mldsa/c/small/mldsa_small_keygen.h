/* ML-DSA.KeyGen_internal, two rows of t at a time. */
#ifndef ASMLOOM_MLDSA_SMALL_KEYGEN_H
#define ASMLOOM_MLDSA_SMALL_KEYGEN_H

#include "mldsa_small_matrix.h"

/* Each polynomial of s1 is transformed once for so many rows. It divides every k. */
#define KEYGEN_ROWS ((size_t)2)

/* The caller lends this, and wipes it afterwards. */
typedef union {
    struct {
        sponge xof;
        uint8_t seed[HASH_BYTES], block[SHAKE256_RATE];
        int32_t sampled[N + 2 * SHAKE256_RATE];
    } secrets;
    struct {
        poly p;
        union {
            sponge xof;
            poly s2;
        } other;
        matrix_row rows[KEYGEN_ROWS];
    } product;
} keygen_memory;

OWN_FRAME void asmloom_keygen(const scheme *s, keygen_memory *memory, uint8_t *pk, uint8_t *sk,
                              const uint8_t seed[SEED_BYTES]);
OWN_FRAME int asmloom_derive_pk(const scheme *s, keygen_memory *memory, uint8_t *pk,
                                const uint8_t *sk);

#endif
