/* The public functions that take the parameter set as an argument. */
#include "mldsa_common.h"

#define SELECT(function, ...)                                                                      \
    (set == 44   ? asmloom_mldsa44_##function(__VA_ARGS__)                                         \
     : set == 65 ? asmloom_mldsa65_##function(__VA_ARGS__)                                         \
     : set == 87 ? asmloom_mldsa87_##function(__VA_ARGS__)                                         \
                 : ASMLOOM_ERROR_SET)

int asmloom_mldsa_verify(int set, const uint8_t *sig, size_t sig_len, const uint8_t *msg,
                         size_t msg_len, const uint8_t *ctx, size_t ctx_len, const uint8_t *pk) {
    return SELECT(verify, sig, sig_len, msg, msg_len, ctx, ctx_len, pk);
}

#ifndef ASMLOOM_VERIFY_ONLY

int asmloom_mldsa_keypair_from_seed(int set, uint8_t *pk, uint8_t *sk, const uint8_t seed[32]) {
    return SELECT(keypair_from_seed, pk, sk, seed);
}

int asmloom_mldsa_sign_with_rnd(int set, uint8_t *sig, const uint8_t *msg, size_t msg_len,
                                const uint8_t *ctx, size_t ctx_len, const uint8_t rnd[32],
                                const uint8_t *sk) {
    return SELECT(sign_with_rnd, sig, msg, msg_len, ctx, ctx_len, rnd, sk);
}

#endif
