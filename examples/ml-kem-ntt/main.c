/* An inner product of ML-KEM-768 through the generated kernels, against the schoolbook method. */
#include <stdio.h>
#include <stdlib.h>

#include "asmloom_kernels.h"

enum { N = 256, Q = 3329, K = 3 };

static int16_t a[K * N], s[K * N], product[N];
static int32_t expected[N];

int main(void) {
    for (int i = 0; i < K * N; i++) {
        a[i] = (int16_t)((i * i + 7) % Q);
        s[i] = (int16_t)(i * i % 7 - 3);
    }
    for (int k = 0; k < K * N; k += N) {
        for (int i = 0; i < N; i++) {
            for (int j = 0; j < N; j++) {
                expected[(i + j) % N] += (i + j < N ? 1 : -1) * a[k + i] * s[k + j];
            }
        }
        asmloom_ntt(&a[k]);
        asmloom_ntt(&s[k]);
    }
    /* ML-KEM samples its matrix already transformed, and so below q. */
    for (int i = 0; i < K * N; i++) {
        a[i] %= Q;
    }
    asmloom_dot(product, a, s);
    asmloom_inverse_ntt(product);
    for (int i = 0; i < N; i++) {
        if ((product[i] - expected[i]) % Q) {
            printf("coefficient %d is wrong\n", i);
            return EXIT_FAILURE;
        }
    }
    puts("the inner product mod 3329 is right");
    return EXIT_SUCCESS;
}
