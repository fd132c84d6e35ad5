/* The three steps of a product with the challenge, as signing takes them, for products.py. */
#include "mldsa_challenge.h"

#define MOST_POLYS 8

static poly operand, product[MOST_POLYS], group[MOST_POLYS], memory[CHALLENGE_POLYS];
static challenge c;
static const scheme *s;
static const challenge_product *method;
static const void *prepared;

/* Returns how many polynomials share a multiplication. Windows take each alignment in turn. */
size_t choose(int set, int is_t0) {
    s = set == 44 ? asmloom_scheme_44() : set == 65 ? asmloom_scheme_65() : asmloom_scheme_87();
    method = is_t0 ? &s->ct0 : &s->cs;
    for (size_t term = 0; term < s->tau; term++) {
        c.places[term] = (uint8_t)(37 * term);
        c.windows[term] = (uint16_t)(N - c.places[term]);
    }
    return method->fields;
}

void prepare(size_t field) {
    if (method->kernel) {
        asmloom_prepare_operand(group, method, field, &operand);
    } else {
        (method == &s->cs ? s->ntt_small : s->ntt)(group->c);
    }
}

void prepare_challenge(void) {
    if (method->kernel) {
        prepared = asmloom_prepare_challenge(memory, s, method, &c);
    } else {
        asmloom_challenge_poly(memory, &c, s, 1);
        s->ntt_small(memory->c);
    }
}

void multiply(void) {
    static small_poly centered;

    if (method->kernel) {
        method->kernel(product, group, prepared);
        return;
    }
    s->multiply(product->c, memory->c, group->c);
    s->inverse_ntt(product->c);
    if (method == &s->cs) {
        s->center(centered.c, product->c);
    }
}
