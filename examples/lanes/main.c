// Compares each kernel with plain C.
#include <stdint.h>
#include <stdio.h>

#include "asmloom_kernels.h"

#define N 256
#define Q 3329
#define CANDIDATES 112
#define WORDS 16

static uint64_t next(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state ^ state >> 32;
}

static int substitutes(void) {
    static const uint8_t sbox[16] = {12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2};
    uint8_t x[N];
    int right = 1;
    for (int i = 0; i < N; i++)
        x[i] = (uint8_t)i;
    asmloom_substitute(x);
    for (int i = 0; i < N; i++) {
        int both = sbox[i % 16] | sbox[i / 16] << 4;
        right &= x[i] == (uint8_t)(both << 1 | both >> 7);
    }
    return right;
}

static int averages(void) {
    uint8_t out[N], a[N], b[N];
    int right = 1;
    for (int i = 0; i < N; i++) {
        a[i] = (uint8_t)next();
        b[i] = (uint8_t)next();
    }
    asmloom_average(out, a, b);
    for (int i = 0; i < N; i++)
        right &= out[i] == (a[i] + b[i] + 1) / 2;
    return right;
}

static int samples(void) {
    uint8_t block[CANDIDATES * 3 / 2];
    int16_t out[CANDIDATES];
    uint32_t kept = 0;
    int right = 1;
    for (size_t i = 0; i < sizeof block; i++)
        block[i] = (uint8_t)next();
    uint32_t count = asmloom_uniform(out, block);
    for (int i = 0; i < CANDIDATES; i++) {
        int candidate = (block[3 * i / 2] | block[3 * i / 2 + 1] << 8) >> 4 * (i % 2) & 0xfff;
        if (candidate < Q)
            right &= out[kept++] == candidate;
    }
    return right && count == kept;
}

static int compresses(void) {
    uint8_t out[N / 2];
    int16_t x[N];
    int right = 1;
    for (int i = 0; i < N; i++)
        x[i] = (int16_t)(next() % Q);
    asmloom_compress(out, x);
    for (int i = 0; i < N; i++)
        right &= (out[i / 2] >> 4 * (i % 2) & 15) == (16 * x[i] + Q / 2) / Q % 16;
    return right;
}

static int rolls(void) {
    uint8_t out[N];
    uint32_t x[N];
    int right = 1;
    for (int i = 0; i < N; i++)
        x[i] = (uint32_t)next();
    asmloom_roll(out, x);
    for (int i = 0; i < N; i++)
        right &= out[i] == ((uint64_t)x[i] * 6 >> 32) + 1;
    return right;
}

static int mixes(void) {
    uint64_t x[WORDS], y[WORDS], new_x[WORDS], new_y[WORDS];
    int right = 1;
    for (int i = 0; i < WORDS; i++) {
        x[i] = next();
        y[i] = next();
        new_x[i] = (x[i] >> 8 | x[i] << 56) + y[i];
        new_y[i] = (y[i] << 3 | y[i] >> 61) ^ new_x[i];
    }
    asmloom_mix(x, y);
    for (int i = 0; i < WORDS; i++)
        right &= x[i] == new_x[i] && y[i] == new_y[i];
    return right;
}

int main(void) {
    int right = substitutes() + averages() + samples() + compresses() + rolls() + mixes();
    printf("%d of 6 kernels agree with C\n", right);
    return right != 6;
}
