/* The one polynomial's worth of memory that every step of signing and verifying takes in turn. */
#ifndef ASMLOOM_MLDSA_SMALL_SCRATCH_H
#define ASMLOOM_MLDSA_SMALL_SCRATCH_H

#include "mldsa_scheme.h"
#include "runtime_sponge.h"

#define MAX_Z_BYTES (20 * N / 8)
#define MAX_INTEGER_BYTES (9 * N / 8)
#define SCHOOLBOOK_RUN ((size_t)16) /* coefficients that are unpacked at a time */
#define WINDOW_BYTES ((size_t)32)
#define PRODUCT_BYTES (4 * MAX_INTEGER_BYTES) /* the most that any product takes */

/* Positions become addresses. Signs do not, so that the strict policy can keep them secret. */
typedef struct challenge {
    uint8_t positions[MAX_TAU], terms;
    uint8_t signs[8]; /* a bit for each term, set if it is -1 */
} challenge;

typedef union scratch {
    /* A polynomial of y or z, and the sampler of a column of A. */
    struct {
        poly transform;
        sponge xof;
    } column;
    /* A schoolbook product, whose last run may hang over the end. */
    struct {
        int32_t c[N + SCHOOLBOOK_RUN];
        union {
            int32_t run[SCHOOLBOOK_RUN];
            uint8_t hints[HINT_BYTES];
        } spare;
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
    /* A signer has no challenge while it needs a column. */
    struct {
        uint8_t products[PRODUCT_BYTES];
        challenge c;
    } signing;
} scratch;

#define FITS(view) (sizeof(((scratch *)NULL)->view) <= PRODUCT_BYTES)
typedef char products_spare_the_challenge[FITS(wide) && FITS(narrow) && FITS(integers) ? 1 : -1];

#endif
