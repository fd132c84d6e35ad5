/* Each implementation's most direct entry points. Compiled once a set, with -DSET=44, 65 or 87.
 * SPDX-License-Identifier: MIT */
#include "implementations.h"

#define PASTE(before, set, after) before##set##after
#define NAME(before, set, after) PASTE(before, set, after)
#define QUOTE(text) #text
#define STRING(text) QUOTE(text)

#define OURS(name) NAME(asmloom_mldsa, SET, _##name)
#define LIBCRUX(name) NAME(libcrux_, SET, _##name)
#define PQCLEAN(name) NAME(PQCLEAN_MLDSA, SET, _AVX2_crypto_sign_##name)
#define AWS_LC(name) NAME(aws_lc_0_48_0_ml_dsa_, SET, _##name)

enum {
    PK_BYTES = NAME(ASMLOOM_MLDSA, SET, _PUBLIC_KEY_BYTES),
    SK_BYTES = NAME(ASMLOOM_MLDSA, SET, _SECRET_KEY_BYTES),
    SIG_BYTES = NAME(ASMLOOM_MLDSA, SET, _SIGNATURE_BYTES)
};

static uint8_t *sk(sample *s) {
    return s->keys;
}

static uint8_t *pk(sample *s) {
    return s->keys + SK_BYTES;
}

/* asmloom, from packed keys */

static bool our_keygen(sample *s) {
    return OURS(keypair_from_seed)(pk(s), sk(s), s->seed) == 0;
}

static bool our_sign(sample *s) {
    return OURS(sign_with_rnd)(s->sig, s->msg, MESSAGE_BYTES, NULL, 0, s->rnd, sk(s)) == 0;
}

static bool our_verify(sample *s) {
    return OURS(verify)(s->sig, SIG_BYTES, s->msg, MESSAGE_BYTES, NULL, 0, pk(s)) == 0;
}

/* asmloom, from expanded keys */

static OURS(signing_key) signing_key;
static OURS(verifying_key) verifying_key;

static bool expand_signing_key(sample *s) {
    return OURS(expand_signing_key)(&signing_key, sk(s)) == 0;
}

static bool expand_verifying_key(sample *s) {
    return OURS(expand_verifying_key)(&verifying_key, pk(s)) == 0;
}

static bool expanded_sign(sample *s) {
    return OURS(sign_expanded)(s->sig, s->msg, MESSAGE_BYTES, NULL, 0, s->rnd, &signing_key) == 0;
}

static bool expanded_verify(sample *s) {
    return OURS(verify_expanded)(s->sig, SIG_BYTES, s->msg, MESSAGE_BYTES, NULL, 0,
                                 &verifying_key) == 0;
}

/* libcrux, through peers/src/lib.rs */

void LIBCRUX(keygen)(uint8_t *sk_then_pk, const uint8_t *seed);
bool LIBCRUX(sign)(uint8_t *sig, const uint8_t *msg, size_t msg_len, const uint8_t *rnd,
                   const uint8_t *sk);
bool LIBCRUX(verify)(const uint8_t *sig, const uint8_t *msg, size_t msg_len, const uint8_t *pk);

static bool libcrux_keygen(sample *s) {
    LIBCRUX(keygen)(s->keys, s->seed);
    return true;
}

static bool libcrux_sign(sample *s) {
    return LIBCRUX(sign)(s->sig, s->msg, MESSAGE_BYTES, s->rnd, sk(s));
}

static bool libcrux_verify(sample *s) {
    return LIBCRUX(verify)(s->sig, s->msg, MESSAGE_BYTES, pk(s));
}

/* PQClean, which takes its seed and rnd only from its random source */

int PQCLEAN(keypair)(uint8_t *pk, uint8_t *sk);
int PQCLEAN(signature_ctx)(uint8_t *sig, size_t *sig_len, const uint8_t *msg, size_t msg_len,
                           const uint8_t *ctx, size_t ctx_len, const uint8_t *sk);
int PQCLEAN(verify_ctx)(const uint8_t *sig, size_t sig_len, const uint8_t *msg, size_t msg_len,
                        const uint8_t *ctx, size_t ctx_len, const uint8_t *pk);

static bool pqclean_keygen(sample *s) {
    pqclean_randomness = s->seed;
    return PQCLEAN(keypair)(pk(s), sk(s)) == 0;
}

static bool pqclean_sign(sample *s) {
    size_t sig_len = 0;
    pqclean_randomness = s->rnd;
    return PQCLEAN(signature_ctx)(s->sig, &sig_len, s->msg, MESSAGE_BYTES, NULL, 0, sk(s)) == 0;
}

static bool pqclean_verify(sample *s) {
    return PQCLEAN(verify_ctx)(s->sig, SIG_BYTES, s->msg, MESSAGE_BYTES, NULL, 0, pk(s)) == 0;
}

/* AWS-LC, below its EVP layer and that layer's allocations */

int AWS_LC(keypair_internal)(uint8_t *pk, uint8_t *sk, const uint8_t *seed);
int AWS_LC(sign_internal)(const uint8_t *sk, uint8_t *sig, size_t *sig_len, const uint8_t *msg,
                          size_t msg_len, const uint8_t *prefix, size_t prefix_len,
                          const uint8_t *rnd);
int AWS_LC(verify)(const uint8_t *pk, const uint8_t *sig, size_t sig_len, const uint8_t *msg,
                   size_t msg_len, const uint8_t *ctx, size_t ctx_len);

static bool aws_lc_keygen(sample *s) {
    return AWS_LC(keypair_internal)(pk(s), sk(s), s->seed) == 1;
}

static bool aws_lc_sign(sample *s) {
    static const uint8_t empty_context[2] = {0, 0};
    size_t sig_len = 0;
    return AWS_LC(sign_internal)(sk(s), s->sig, &sig_len, s->msg, MESSAGE_BYTES, empty_context,
                                 sizeof empty_context, s->rnd) == 1;
}

static bool aws_lc_verify(sample *s) {
    return AWS_LC(verify)(pk(s), s->sig, SIG_BYTES, s->msg, MESSAGE_BYTES, NULL, 0) == 1;
}

const parameter_set NAME(mldsa, SET, ) = {
    .name = "ML-DSA-" STRING(SET),
    .keys_bytes = SK_BYTES + PK_BYTES,
    .sig_bytes = SIG_BYTES,
    .implementations = {{.name = "libcrux", .run = {libcrux_keygen, libcrux_sign, libcrux_verify}},
                        {.name = "PQClean", .run = {pqclean_keygen, pqclean_sign, pqclean_verify}},
                        {.name = "AWS-LC", .run = {aws_lc_keygen, aws_lc_sign, aws_lc_verify}},
                        {.name = "packed", .run = {our_keygen, our_sign, our_verify}},
                        {.name = "expanded",
                         .run = {NULL, expanded_sign, expanded_verify},
                         .prepare = {NULL, expand_signing_key, expand_verifying_key}}},
};
