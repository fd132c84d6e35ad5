/* Constants, types and byte order, for every part of the library. */
#ifndef ASMLOOM_MLDSA_COMMON_H
#define ASMLOOM_MLDSA_COMMON_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "asmloom_mldsa.h"

#if defined(__GNUC__) && !defined(_WIN32)
#define INTERNAL __attribute__((visibility("hidden")))
#else
#define INTERNAL
#endif

/* Sizes are size_t, so that no offset is ever computed in int. */
#define N ((size_t)256)
#define Q 8380417
#define D 13
#define MAX_TAU 60
#define SEED_BYTES ((size_t)32)
#define HASH_BYTES ((size_t)64)
#define T0_BYTES (D * N / 8)
#define T1_BYTES (10 * N / 8)
#define HINT_BYTES (N / 8)

#define MIN(a, b) ((a) < (b) ? (a) : (b))

typedef struct {
    int32_t c[N];
} poly;

/* c*s1 or c*s2. */
typedef struct {
    int16_t c[N];
} small_poly;

static inline uint64_t load64(const uint8_t *in) {
    return (uint64_t)in[0] | (uint64_t)in[1] << 8 | (uint64_t)in[2] << 16 | (uint64_t)in[3] << 24 |
           (uint64_t)in[4] << 32 | (uint64_t)in[5] << 40 | (uint64_t)in[6] << 48 |
           (uint64_t)in[7] << 56;
}

static inline void store64(uint8_t *out, uint64_t value) {
    out[0] = (uint8_t)value;
    out[1] = (uint8_t)(value >> 8);
    out[2] = (uint8_t)(value >> 16);
    out[3] = (uint8_t)(value >> 24);
    out[4] = (uint8_t)(value >> 32);
    out[5] = (uint8_t)(value >> 40);
    out[6] = (uint8_t)(value >> 48);
    out[7] = (uint8_t)(value >> 56);
}

/* Zeroes the frames that the caller's callees have left behind. */
INTERNAL void asmloom_wipe_stack(void);

/* From the operating system or, with ASMLOOM_CUSTOM_RANDOM, the user. 0 or ASMLOOM_ERROR_RANDOM. */
INTERNAL int asmloom_draw_seed(uint8_t seed[SEED_BYTES]);

#endif
