/* Runs each kernel of kernels.toml, and compares it with plain C. */
#include <stdio.h>
#include <stdlib.h>

#include "asmloom_kernels.h"

enum { N = 256, Q = 8380417, GAMMA1 = 1 << 17, GAMMA2 = 95232, BETA = 78, TAU = 39, ETA = 2 };
enum { Y_BITS = 18, W1_BITS = 6, FIELDS = 4, FIELD_BITS = 8, FACTOR = 1234567 };

static uint8_t y[N * Y_BITS / 8];
static int32_t s[FIELDS][3 * N]; /* each is -s, s, -s */
static uint16_t windows[TAU];

static int32_t below(int32_t limit) {
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (int32_t)(state >> 8) % limit;
}

static int32_t unpack(const uint8_t *bytes, int bits, int index) {
    int32_t value = 0;
    for (int bit = 0, at = bits * index; bit < bits; bit++, at++) {
        value |= (bytes[at / 8] >> at % 8 & 1) << bit;
    }
    return value;
}

static int32_t product(int field, int index) {
    int32_t sum = 0;
    for (int term = 0; term < TAU; term++) {
        sum += s[field][windows[term] + index];
    }
    return sum;
}

/* A constant's transform is that constant everywhere, so w = 2 * FACTOR * y. */
static int commitment_is_right(void) {
    static int32_t a[N], constant[N];
    static uint8_t sum[3 * N], w1[N * W1_BITS / 8];
    int right = 1;

    for (int i = 0; i < N; i++) {
        constant[i] = FACTOR;
    }
    asmloom_unpack_ntt(a, y);
    asmloom_accumulate(sum, constant, a);
    asmloom_accumulate(sum, constant, a);
    asmloom_inverse_decompose(w1, a, sum);
    for (int i = 0; i < N; i++) {
        const int64_t w = (int64_t)2 * FACTOR * (GAMMA1 - unpack(y, Y_BITS, i));
        const int64_t joined = unpack(w1, W1_BITS, i) * 2 * GAMMA2 + a[i];
        right &= (w - joined) % Q == 0 && labs(a[i]) <= GAMMA2;
    }
    return right;
}

static int response_is_right(void) {
    static uint8_t z[sizeof y];
    const uint32_t rejected = asmloom_respond(z, y, s[0], windows);
    uint32_t too_large = 0;
    int right = 1;

    for (int i = 0; i < N; i++) {
        const int32_t exact = GAMMA1 - unpack(y, Y_BITS, i) + product(0, i);
        too_large |= labs(exact) >= GAMMA1 - BETA;
        right &= (GAMMA1 - exact - unpack(z, Y_BITS, i)) % (1 << Y_BITS) == 0;
    }
    return right && rejected == too_large;
}

static int signed_fields_are_right(void) {
    static int32_t table[3 * N];
    static int16_t out[FIELDS * N];
    int right = 1;

    for (int i = 0; i < 3 * N; i++) {
        for (int field = 0; field < FIELDS; field++) {
            table[i] += s[field][i] * (1 << field * FIELD_BITS);
        }
    }
    asmloom_signed_fields(out, table, windows);
    for (int i = 0; i < FIELDS * N; i++) {
        right &= out[i] == product(i / N, i % N);
    }
    return right;
}

int main(void) {
    for (size_t i = 0; i < sizeof y; i++) {
        y[i] = (uint8_t)below(256);
    }
    for (int i = 0; i < FIELDS * N; i++) {
        int32_t *const coefficient = &s[i / N][N + i % N];
        coefficient[0] = below(2 * ETA + 1) - ETA;
        coefficient[-N] = coefficient[N] = -coefficient[0];
    }
    for (int term = 0; term < TAU; term++) {
        windows[term] = (uint16_t)(1 + below(2 * N));
    }
    if (!commitment_is_right() || !response_is_right() || !signed_fields_are_right()) {
        puts("A kernel differs from plain C");
        return 1;
    }
    puts("All five kernels agree with plain C");
    return 0;
}
