/* Constants and types, for every part of ML-DSA. */
#ifndef ASMLOOM_MLDSA_COMMON_H
#define ASMLOOM_MLDSA_COMMON_H

#include "mldsa_edition.h"
#include "runtime_bits.h"
#include "runtime_random.h"
#include "runtime_wipe.h"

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

/* A valid key fails this often with probability below 2^-256, and the nonces fit 16 bits. */
#define MAX_ATTEMPTS 821

typedef struct {
    int32_t c[N];
} poly;

/* c*s1 or c*s2. */
typedef struct {
    int16_t c[N];
} small_poly;

static inline int draw_seed(uint8_t seed[SEED_BYTES]) {
    return asmloom_draw_random(seed, SEED_BYTES) ? ASMLOOM_ERROR_RANDOM : 0;
}

#endif
