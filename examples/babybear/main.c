/* Compares the kernels with the definitions of a Fourier transform and a cyclic convolution.
 * SPDX-License-Identifier: MIT */
#include "asmloom_kernels.h"

#include <stdio.h>

enum { N = 64, Q = 2013265921, ROOT = 1721589904 };

static int32_t multiply_add(int32_t a, int32_t b, int32_t addend) {
    return (int32_t)(((int64_t)a * b + addend) % Q);
}

static int32_t evaluate(const int32_t a[N], int32_t point) {
    int32_t value = 0;
    for (int i = N - 1; i >= 0; i--) {
        value = multiply_add(value, point, a[i]);
    }
    return value;
}

int main(void) {
    int32_t a[N], b[N], a_hat[N], b_hat[N], product[N];
    int32_t next = Q - 1;
    for (int i = 0; i < N; i++) {
        a[i] = a_hat[i] = next = multiply_add(next, 1103515245, 12345);
        b[i] = b_hat[i] = Q - 1 - i;
    }
    asmloom_forward(a_hat);
    asmloom_forward(b_hat);
    asmloom_multiply(product, a_hat, b_hat);
    asmloom_inverse(product);

    int values = 0, coefficients = 0;
    int32_t point = 1;
    for (int i = 0; i < N; i++) {
        int32_t sum = 0;
        for (int j = 0; j < N; j++) {
            sum = multiply_add(a[j], b[(N + i - j) % N], sum);
        }
        coefficients += product[i] == sum;
        values += a_hat[i] == evaluate(a, point);
        point = multiply_add(point, ROOT, 0);
    }
    printf("%d values and %d coefficients of %d are right\n", values, coefficients, N);
    return values != N || coefficients != N;
}
