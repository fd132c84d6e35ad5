#include "mldsa_small_matrix.h"

#include "mldsa_montgomery.h"
#include "runtime_state.h"

/* The fewest words of the state that hold whole candidates, and how many they hold. */
#define WORDS ((size_t)3)
#define CANDIDATES ((size_t)8)

static inline int32_t get(const matrix_row *row, size_t i) {
    return row->sum.high[i] * 65536 + row->sum.low[i];
}

/* The reduction leaves a little over [0, 2^23), so centring it fits 24 bits. */
static inline void put(matrix_row *row, size_t i, int32_t x) {
    x -= ((x + (1 << 22)) >> 23) * (int32_t)opaque(Q);
    row->sum.low[i] = (uint16_t)x;
    row->sum.high[i] = (int8_t)(x >> 16);
}

/* Goes on from coefficient i with some words of SHAKE128, and returns how far it came. */
static size_t add_candidates(matrix_row *restrict sum, const poly *restrict transform, size_t i,
                             const uint64_t *words) {
    uint64_t bytes[WORDS + 1]; /* the last candidate too is read as a word */

    for (size_t word = 0; word < WORDS; word++) {
        bytes[word] = from_word(words[word]);
    }
    bytes[WORDS] = 0;
    for (size_t offset = 0; offset < 3 * CANDIDATES && i < N; offset += 3) {
        /* Knowing that it is positive, GCC would not take the signed long multiply. */
        const int32_t a = (int32_t)opaque(load32((const uint8_t *)bytes + offset) & 0x7fffff);
        if (a < Q) {
            put(sum, i, get(sum, i) + montgomery_product(a, transform->c[i]));
            i++;
        }
    }
    return i;
}

void asmloom_row_add(matrix_row *sum, const poly *transform, sponge *xof,
                     const uint8_t rho[SEED_BYTES], size_t nonce) {
    const uint64_t *const end = xof->state + SHAKE128_RATE / 8, *words = end;

    if ((uint8_t)nonce == 0) {
        memset(sum, 0, sizeof *sum);
    }
    asmloom_expansion_start(xof, rho, SEED_BYTES, nonce);
    for (size_t i = 0; i < N; words += WORDS) {
        if (words == end) {
            asmloom_keccak_kernels()->single(xof->state);
            words = xof->state;
        }
        i = add_candidates(sum, transform, i, words);
    }
}

void asmloom_row_read(const scheme *s, int32_t *out, const matrix_row *sum) {
    for (size_t i = 0; i < N; i++) {
        out[i] = get(sum, i);
    }
    s->inverse_ntt(out);
}
