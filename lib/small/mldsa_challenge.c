#include "mldsa_challenge.h"

#include "mldsa_bits.h"
#include "mldsa_hash.h"

void asmloom_sample_in_ball(challenge *c, scratch *memory, const scheme *s,
                            const uint8_t *c_tilde) {
    int16_t *dense = memory->narrow.cs.c;
    sponge *xof = &memory->narrow.spare.xof;
    uint8_t signs[8], place = 0;

    asmloom_hash_start(xof, c_tilde, s->c_tilde_bytes);
    asmloom_sponge_pad(xof);
    squeeze(xof, signs, sizeof signs);
    memset(dense, 0, sizeof(small_poly));
    for (size_t term = 0; term < s->tau; term++) {
        const size_t top = N - s->tau + term;
        do {
            squeeze(xof, &place, 1);
        } while (place > top);
        dense[top] = dense[place];
        dense[place] = signs[term / 8] >> term % 8 & 1 ? -1 : 1;
    }

    size_t positive = 0, negative = s->tau;
    for (size_t i = 0; i < N; i++) {
        if (dense[i]) {
            c->positions[dense[i] > 0 ? positive++ : --negative] = (uint8_t)i;
        }
    }
    c->positive = (uint8_t)positive;
    c->terms = (uint8_t)s->tau;
}

void asmloom_challenge_poly(small_poly *out, const challenge *c) {
    memset(out, 0, sizeof *out);
    for (size_t term = 0; term < c->terms; term++) {
        out->c[c->positions[term]] = term < c->positive ? 1 : -1;
    }
}

/* Adds x^(first + position) * run for each position. As x^256 = -1, bit 8 is the sign. */
static void add_run(int32_t *restrict sum, const int32_t *restrict run, size_t first,
                    const uint8_t *position, const uint8_t *end) {
    for (; position != end; position++) {
        const size_t power = first + *position;
        const int32_t sign = 1 - (int32_t)(power >> 7 & 2);
        int32_t *out = sum + power % N;
#pragma GCC unroll 8
        for (size_t i = 0; i < SCHOOLBOOK_RUN; i++) {
            out[i] += sign * run[i];
        }
    }
}

void asmloom_add_product(scratch *memory, const challenge *c, const packed_poly *p) {
    const uint8_t *first_negative = c->positions + c->positive;
    int32_t *sum = memory->wide.c, run[SCHOOLBOOK_RUN];
    bit_reader in = {p->fields, 0, 0};

    memset(sum + N, 0, sizeof run);
    for (size_t first = 0; first < N; first += SCHOOLBOOK_RUN) {
        for (size_t i = 0; i < SCHOOLBOOK_RUN; i++) {
            run[i] = (p->offset - read_bits(&in, p->bits)) * p->factor;
        }
        add_run(sum, run, first, c->positions, first_negative);
        add_run(sum, run, first + N, first_negative, c->positions + c->terms);
    }
    for (size_t i = 0; i < SCHOOLBOOK_RUN; i++) {
        sum[i] -= sum[N + i];
    }
}
