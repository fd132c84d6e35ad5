/* What the benchmark asks of an implementation. SPDX-License-Identifier: MIT */
#ifndef IMPLEMENTATIONS_H
#define IMPLEMENTATIONS_H

#include "asmloom_mldsa.h"

#include <stdbool.h>

enum { MESSAGE_BYTES = 32, IMPLEMENTATIONS = 5 };
typedef enum { KEYGEN, SIGN, VERIFY, OPERATIONS } operation;

/* One input, with every output that follows from it. The context is empty. */
typedef struct {
    ASMLOOM_ALIGNED uint8_t seed[ASMLOOM_MLDSA_SEED_BYTES];
    uint8_t rnd[ASMLOOM_MLDSA_RND_BYTES];
    uint8_t msg[MESSAGE_BYTES];
    /* The secret key and straight after it the public key, which is how libcrux returns them. */
    ASMLOOM_ALIGNED uint8_t
        keys[ASMLOOM_MLDSA87_SECRET_KEY_BYTES + ASMLOOM_MLDSA87_PUBLIC_KEY_BYTES];
    ASMLOOM_ALIGNED uint8_t sig[ASMLOOM_MLDSA87_SIGNATURE_BYTES];
} sample;

/* Reads its inputs from the sample and writes its outputs there. True means success. */
typedef bool step(sample *s);

typedef struct {
    const char *name;
    step *run[OPERATIONS];     /* timed; null where it does not apply */
    step *prepare[OPERATIONS]; /* not timed; null if there is nothing to prepare */
} implementation;

typedef struct {
    const char *name;
    size_t keys_bytes;
    size_t sig_bytes;
    implementation implementations[IMPLEMENTATIONS];
} parameter_set;

extern const parameter_set mldsa44, mldsa65, mldsa87;

/* What PQClean receives when it next asks for random bytes. */
extern const uint8_t *pqclean_randomness;

#endif
