/* A product in Saber's ring through the generated kernel, against the schoolbook method. */
#include <stdio.h>
#include <stdlib.h>

#include "asmloom_kernels.h"

enum { N = 256, Q = 1 << 13 };

static int16_t a[N], s[N], product[N];
static int32_t expected[N], work[6 * N];

int main(void) {
    for (int i = 0; i < N; i++) {
        a[i] = (int16_t)((i * i * 31 + 7) % Q);
        s[i] = (int16_t)(i * i % 11 - 5);
    }
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            expected[(i + j) % N] += (i + j < N ? 1 : -1) * a[i] * s[j];
        }
    }
    asmloom_saber_product(product, a, s, work);
    for (int i = 0; i < N; i++) {
        if ((product[i] - expected[i]) % Q) {
            printf("coefficient %d is wrong\n", i);
            return EXIT_FAILURE;
        }
    }
    puts("the product mod 2^13 is right");
    return EXIT_SUCCESS;
}
