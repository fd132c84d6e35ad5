/* The C twins of Decompose and UseHint against FIPS 204's, for every residue and hint.
 * SPDX-License-Identifier: MIT */
#include "mldsa_scheme.h"
#include "require.h"

/* The range that the library gives both kernels: `links.product` in chain.toml. */
enum { LOWEST = -8380000, HIGHEST = 12570625 };

typedef struct {
    int32_t high, low;
} parts;

static parts decompose(int32_t r, int32_t gamma2) {
    r = (r % Q + Q) % Q;
    int32_t low = r % (2 * gamma2);
    low -= low > gamma2 ? 2 * gamma2 : 0;
    return r - low == Q - 1 ? (parts){0, low - 1} : (parts){(r - low) / (2 * gamma2), low};
}

static int32_t field(const uint8_t *packed, size_t index, size_t bits) {
    return (int32_t)(load64(packed + index * bits / 8) >> index * bits % 8) & ((1 << bits) - 1);
}

static void check(const scheme *s, int32_t gamma2, int32_t first) {
    const int32_t count = (Q - 1) / (2 * gamma2);
    const size_t bits = 8 * s->w1_bytes / N;
    uint8_t hints[HINT_BYTES] = {0}, plain[N] = {0}, hinted[N] = {0}, high[N] = {0};
    poly given, low;

    for (size_t i = 0; i < N; i++) {
        low.c[i] = given.c[i] = MIN(first + (int32_t)i, HIGHEST);
    }
    s->use_hint(plain, given.c, hints);
    memset(hints, 0xff, sizeof hints);
    s->use_hint(hinted, given.c, hints);
    s->decompose(high, low.c);
    for (size_t i = 0; i < N; i++) {
        const parts r = decompose(given.c[i], gamma2);
        const int32_t moved = (r.high + (r.low > 0 ? 1 : count - 1)) % count;
        require(field(high, i, bits) == r.high && low.c[i] == r.low, "Decompose");
        require(field(plain, i, bits) == r.high && field(hinted, i, bits) == moved, "UseHint");
    }
}

int main(void) {
    for (int32_t first = LOWEST; first <= HIGHEST; first += (int32_t)N) {
        check(asmloom_scheme_44(), (Q - 1) / 88, first);
        check(asmloom_scheme_65(), (Q - 1) / 32, first);
    }
    return 0;
}
