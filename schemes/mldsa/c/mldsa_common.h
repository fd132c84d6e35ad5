/* Constants, types and byte order, for every part of the library. */
#ifndef ASMLOOM_MLDSA_COMMON_H
#define ASMLOOM_MLDSA_COMMON_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "asmloom_mldsa.h"
#include "mldsa_edition.h"

#if defined(__GNUC__) && !defined(_WIN32)
#define INTERNAL __attribute__((visibility("hidden")))
#else
#define INTERNAL
#endif

/* Internal, and never inlined, even at link time: its caller wipes the stack below itself. */
#if defined(__GNUC__)
#define OWN_FRAME INTERNAL __attribute__((noinline))
#else
#define OWN_FRAME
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

/* A valid key fails this often with probability below 2^-256, and the nonces fit 16 bits. */
#define MAX_ATTEMPTS 821

#define MIN(a, b) ((a) < (b) ? (a) : (b))

typedef struct {
    int32_t c[N];
} poly;

/* c*s1 or c*s2. */
typedef struct {
    int16_t c[N];
} small_poly;

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#error "The library needs a little-endian processor"
#endif

static inline uint64_t load64(const uint8_t *in) {
    uint64_t value;
    memcpy(&value, in, sizeof value);
    return value;
}

static inline void store64(uint8_t *out, uint64_t value) {
    memcpy(out, &value, sizeof value);
}

/* Zeroes the frames that the caller's callees have left behind. */
INTERNAL void asmloom_wipe_stack(void);

/* Where the processor has zmm16 to zmm31, glibc's memcpy uses them, whatever our own target is. */
#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__)
#define WIPES_HIGH_VECTORS
INTERNAL void asmloom_wipe_high_vectors(void);
#endif

/* From the operating system or, with ASMLOOM_CUSTOM_RANDOM, the user. 0 or ASMLOOM_ERROR_RANDOM. */
INTERNAL int asmloom_draw_seed(uint8_t seed[SEED_BYTES]);

#endif
