/* Checks the three kernels against what the pq-crystals reference promises of its own.
 * SPDX-License-Identifier: MIT */
#include "asmloom_kernels.h"

#include <stdio.h>
#include <stdlib.h>

enum { Q = 8380417, N = 256, ZETA = 1753, MONTGOMERY = 4193792 /* 2^32 mod Q */ };

typedef struct {
    int32_t coeffs[N];
} poly;

/* The reference's verification multiplies in place, and a kernel's buffers must not overlap. */
static void poly_pointwise_montgomery(poly *c, const poly *a, const poly *b) {
    poly product;
    dilithium_pointwise_montgomery(product.coeffs, a->coeffs, b->coeffs);
    *c = product;
}

static void expect(const char *kernel, int32_t found, int64_t factor, int64_t wanted,
                   int32_t bound) {
    if ((found * factor - wanted) % Q || found <= -bound || found >= bound) {
        printf("%s gave %ld\n", kernel, (long)found);
        exit(EXIT_FAILURE);
    }
}

/* Coefficient i of a transform is the polynomial at zeta^(2 brv(i) + 1). */
static int64_t evaluate(const poly *a, int i) {
    int64_t point = ZETA, square = ZETA, value = 0;
    for (int bit = N / 2; bit; bit /= 2) {
        square = square * square % Q;
        point = i & bit ? point * square % Q : point;
    }
    for (int j = N - 1; j >= 0; j--) {
        value = (value * point + a->coeffs[j]) % Q;
    }
    return value;
}

int main(void) {
    poly a, b;

    for (int i = 0; i < N; i++) {
        a.coeffs[i] = (i % 3 - 1) * (Q - 1 - i * i);
    }
    b = a;
    dilithium_ntt(b.coeffs);
    for (int i = 0; i < N; i++) {
        expect("ntt", b.coeffs[i], 1, evaluate(&a, i), 9 * Q);
    }

    a = b;
    poly_pointwise_montgomery(&b, &a, &b);
    for (int i = 0; i < N; i++) {
        expect("pointwise", b.coeffs[i], MONTGOMERY, (int64_t)a.coeffs[i] * a.coeffs[i], Q);
    }

    a = b;
    dilithium_invntt_tomont(b.coeffs);
    for (int i = 0; i < N; i++) {
        expect("invntt_tomont", b.coeffs[i], 0, 0, Q);
        expect("invntt_tomont", a.coeffs[i], MONTGOMERY, evaluate(&b, i), Q);
    }
    puts("Order, scaling and bounds are the reference's");
    return EXIT_SUCCESS;
}
