/* The three parameter sets, for programs that treat them alike. SPDX-License-Identifier: MIT */
#ifndef SETS_H
#define SETS_H

#include "asmloom_mldsa.h"

enum {
    SET_COUNT = 3,
    MAX_PK_BYTES = ASMLOOM_MLDSA87_PUBLIC_KEY_BYTES,
    MAX_SK_BYTES = ASMLOOM_MLDSA87_SECRET_KEY_BYTES,
    MAX_SIG_BYTES = ASMLOOM_MLDSA87_SIGNATURE_BYTES,
    /* Within a secret key. */
    KEY_START = 32,
    TR_START = 64,
    S1_START = 128
};

typedef const uint8_t *bytes;

typedef struct {
    size_t pk_bytes, sk_bytes, sig_bytes;
    int (*keypair_from_seed)(uint8_t *pk, uint8_t *sk, const uint8_t seed[32]);
    int (*keypair)(uint8_t *pk, uint8_t *sk);
    int (*pk_from_sk)(uint8_t *pk, bytes sk);
    int (*sign)(uint8_t *sig, bytes msg, size_t len, bytes rnd, bytes sk);
    int (*verify)(bytes sig, size_t sig_len, bytes msg, size_t len, bytes pk);
    int (*expand_signing_key)(void *key, bytes sk);
    int (*sign_expanded)(uint8_t *sig, bytes msg, size_t len, bytes rnd, const void *key);
    int (*expand_verifying_key)(void *key, bytes pk);
    int (*verify_expanded)(bytes sig, size_t sig_len, bytes msg, size_t len, const void *key);
} parameter_set;

/* The wrappers drop the context, and the types of expanded keys. */
#define DEFINE_SET(set)                                                                            \
    static int expand_signing_key_##set(void *key, bytes sk) {                                     \
        return asmloom_mldsa##set##_expand_signing_key(key, sk);                                   \
    }                                                                                              \
    static int sign_expanded_##set(uint8_t *sig, bytes msg, size_t len, bytes rnd,                 \
                                   const void *key) {                                              \
        return asmloom_mldsa##set##_sign_expanded(sig, msg, len, NULL, 0, rnd, key);               \
    }                                                                                              \
    static int expand_verifying_key_##set(void *key, bytes pk) {                                   \
        return asmloom_mldsa##set##_expand_verifying_key(key, pk);                                 \
    }                                                                                              \
    static int verify_expanded_##set(bytes sig, size_t sig_len, bytes msg, size_t len,             \
                                     const void *key) {                                            \
        return asmloom_mldsa##set##_verify_expanded(sig, sig_len, msg, len, NULL, 0, key);         \
    }                                                                                              \
    static const parameter_set set_##set = {                                                       \
        ASMLOOM_MLDSA##set##_PUBLIC_KEY_BYTES,                                                     \
        ASMLOOM_MLDSA##set##_SECRET_KEY_BYTES,                                                     \
        ASMLOOM_MLDSA##set##_SIGNATURE_BYTES,                                                      \
        asmloom_mldsa##set##_keypair_from_seed,                                                    \
        asmloom_mldsa##set##_keypair,                                                              \
        asmloom_mldsa##set##_pk_from_sk,                                                           \
        asmloom_mldsa##set##_sign_internal,                                                        \
        asmloom_mldsa##set##_verify_internal,                                                      \
        expand_signing_key_##set,                                                                  \
        sign_expanded_##set,                                                                       \
        expand_verifying_key_##set,                                                                \
        verify_expanded_##set,                                                                     \
    };

DEFINE_SET(44)
DEFINE_SET(65)
DEFINE_SET(87)

static const parameter_set *const sets[SET_COUNT] = {&set_44, &set_65, &set_87};

#endif
