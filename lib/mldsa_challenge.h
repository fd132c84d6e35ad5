/* The challenge c, and its products with s1, s2, t0 and t1. */
#ifndef ASMLOOM_MLDSA_CHALLENGE_H
#define ASMLOOM_MLDSA_CHALLENGE_H

#include "mldsa_queue.h"

/* In a table of -s | s | -s, the window at 256 - i is x^i * s, and that at 512 - i is -x^i * s.
 * Windows become addresses, so the strict policy multiplies no secret this way. */
typedef struct {
    uint16_t windows[MAX_TAU];
    uint8_t places[MAX_TAU + 1];
    uint64_t signs; /* a bit for each term, set if it is -1 */
} challenge;

INTERNAL void asmloom_sample_in_ball(challenge *c, keccak_queue *queue, const scheme *s,
                                     const uint8_t *c_tilde);
/* out = factor * c, before any NTT. */
INTERNAL void asmloom_challenge_poly(poly *out, const challenge *c, const scheme *s,
                                     int32_t factor);

/* Polynomials are prepared for multiplication in groups of `fields`: as a table or by NTT. */
static inline size_t group_bytes(const sparse_product *product) {
    return product->kernel ? 3 * N * product->word_bytes : sizeof(poly);
}

/* Makes `p` field number `field` of a table. Field 0 clears the others. */
INTERNAL void asmloom_spread(void *table, const sparse_product *product, size_t field,
                             const poly *p);

/* The products of c with packed t0 or t1, made a group at a time. */
typedef struct {
    poly rows[MAX_T_FIELDS];
    uint64_t table[T_TABLE_WORDS];
} t_products;

/* Row `row` of the product. Call it for each row in turn. */
INTERNAL const poly *asmloom_sparse_t_row(t_products *memory, const scheme *s,
                                          const sparse_product *product, const challenge *c,
                                          const uint8_t *packed, size_t row);

#endif
