/* The challenge c, and its products with polynomials that are still packed. */
#ifndef ASMLOOM_MLDSA_SMALL_CHALLENGE_H
#define ASMLOOM_MLDSA_SMALL_CHALLENGE_H

#include "mldsa_small_scratch.h"

/* A polynomial whose coefficients are (offset - field) * factor. */
typedef struct {
    const uint8_t *fields;
    unsigned bits;
    int32_t offset, factor;
} packed_poly;

static inline packed_poly packed_secret(const scheme *s, const uint8_t *fields) {
    const unsigned bits = (unsigned)(8 * s->eta_bytes / N);
    return (packed_poly){fields, bits, bits == 3 ? 2 : 4, 1};
}

INTERNAL void asmloom_sample_in_ball(challenge *c, scratch *memory, const scheme *s,
                                     const uint8_t *c_tilde);
INTERNAL void asmloom_challenge_poly(small_poly *out, const challenge *c);

/* memory->wide.c += c * p, by sparse schoolbook multiplication. */
INTERNAL void asmloom_add_product(scratch *memory, const challenge *c, const packed_poly *p);

#endif
