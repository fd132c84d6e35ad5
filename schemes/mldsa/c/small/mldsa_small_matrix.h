/* Products with A, which is never stored: each coefficient is used as soon as it is sampled. */
#ifndef ASMLOOM_MLDSA_SMALL_MATRIX_H
#define ASMLOOM_MLDSA_SMALL_MATRIX_H

#include "mldsa_small_hash.h"

/* A row of the product, in 24 bits a coefficient. Once read, it serves as 768 bytes of scratch. */
typedef union {
    struct {
        uint16_t low[N];
        int8_t high[N];
    } sum;
    uint8_t bytes[3 * N];
} matrix_row;

/* Where A's polynomial lies in the matrix, as ExpandA numbers it. */
static inline size_t matrix_nonce(size_t row, size_t column) {
    return row << 8 | column;
}

/* sum += A[nonce] * transform. The first column starts the sum. */
INTERNAL void asmloom_row_add(matrix_row *sum, const poly *transform, sponge *xof,
                              const uint8_t rho[SEED_BYTES], size_t nonce);

/* The finished sum, out of the NTT domain. */
INTERNAL void asmloom_row_read(const scheme *s, int32_t *out, const matrix_row *sum);

#endif
