#include "mldsa_matrix.h"

#include "mldsa_montgomery.h"

/* Three lanes of the state. Seven of these are a block. */
#define CANDIDATE_BYTES 24

static inline int32_t get(const matrix_row *row, size_t i) {
    return row->sum.high[i] * 65536 + row->sum.low[i];
}

/* The reduction leaves a little over [0, 2^23), so centring it fits 24 bits. */
static inline void put(matrix_row *row, size_t i, int32_t x) {
    x -= ((x + (1 << 22)) >> 23) * Q;
    row->sum.low[i] = (uint16_t)x;
    row->sum.high[i] = (int8_t)(x >> 16);
}

void asmloom_row_add(matrix_row *sum, const poly *transform, sponge *xof,
                     const uint8_t rho[SEED_BYTES], size_t nonce) {
    uint8_t candidates[CANDIDATE_BYTES];

    if ((uint8_t)nonce == 0) {
        memset(sum, 0, sizeof *sum);
    }
    asmloom_expansion_start(xof, rho, SEED_BYTES, nonce);
    for (size_t i = 0;;) {
        squeeze(xof, candidates, CANDIDATE_BYTES);
        for (const uint8_t *in = candidates; in != candidates + CANDIDATE_BYTES; in += 3) {
            const int32_t a = in[0] | in[1] << 8 | (in[2] & 0x7f) << 16;
            if (a < Q) {
                put(sum, i, get(sum, i) + montgomery_product(a, transform->c[i]));
                if (++i == N) {
                    return;
                }
            }
        }
    }
}

void asmloom_row_read(const scheme *s, int32_t *out, const matrix_row *sum) {
    for (size_t i = 0; i < N; i++) {
        out[i] = get(sum, i);
    }
    s->inverse_ntt(out);
}
