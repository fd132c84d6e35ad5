/* The one polynomial's worth of memory that every step of signing and verifying takes in turn. */
#ifndef ASMLOOM_MLDSA_SCRATCH_H
#define ASMLOOM_MLDSA_SCRATCH_H

#include "mldsa_shake.h"

#define MAX_Z_BYTES (20 * N / 8)
#define MAX_INTEGER_BYTES (9 * N / 8)
/* What the sparse products keep in eight registers. */
#define SCHOOLBOOK_RUN ((size_t)8)
#define WINDOW_BYTES ((size_t)32)

typedef union scratch {
    /* A polynomial of y or z, and the sampler of a column of A. */
    struct {
        poly transform;
        sponge xof;
    } column;
    /* A schoolbook product, whose last run may hang over the end. */
    struct {
        int32_t c[N + SCHOOLBOOK_RUN];
        uint8_t hints[HINT_BYTES];
    } wide;
    /* c*s1 or c*s2, and what is needed to make or use it. */
    struct {
        small_poly cs;
        union {
            small_poly c;
            sponge xof;
            uint8_t table[2 * N + WINDOW_BYTES];
            uint8_t packed[MAX_Z_BYTES];
        } spare;
    } narrow;
    /* Kronecker substitution. c*s is then written over the integers c and s. */
    struct {
        uint8_t c[MAX_INTEGER_BYTES], s[MAX_INTEGER_BYTES];
        union {
            small_poly factor; /* before it is evaluated */
            uint8_t product[2 * MAX_INTEGER_BYTES];
        } result;
    } integers;
} scratch;

#endif
