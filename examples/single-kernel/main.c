/* The transform of x lists the roots of x^512 + 1. SPDX-License-Identifier: MIT */
#include "asmloom_kernels.h"

#include <stdio.h>

enum { Q = 12289, N = 512 };

int main(void) {
    int32_t a[N] = {0, 1};
    int roots = 0;

    my_falcon_ntt(a);
    for (int i = 0; i < N; i++) {
        int32_t power = a[i] % Q; /* outputs are not fully reduced: see the header */
        for (int exponent = 1; exponent < N; exponent *= 2) {
            power = power * power % Q;
        }
        roots += power == Q - 1;
    }
    printf("%d of %d outputs are roots of x^%d + 1\n", roots, N, N);
    return roots != N;
}
