/* A program written against the release. `keys make` writes keys and signatures to stdout, and
 * `keys` reads and uses them. SPDX-License-Identifier: MIT */
#include "asmloom_mldsa.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) require(condition, #condition)

static const uint8_t seed[32] = {1}, rnd[32] = {2}, msg[] = "message", ctx[] = "context";
static const uint8_t untouched[4096];

static void require(int holds, const char *condition) {
    if (!holds) {
        fprintf(stderr, "not so: %s\n", condition);
        exit(EXIT_FAILURE);
    }
}

/* A library that was built with --api pqcrystals takes this from its caller. */
void randombytes(uint8_t *out, size_t len) {
    memset(out, 7, len);
}

/* The library must write no more of a public type than the release gave it. */
#define GUARDED(type)                                                                              \
    struct {                                                                                       \
        type value;                                                                                \
        uint8_t guard[sizeof untouched];                                                           \
    }
#define INTACT(guarded) (memcmp((guarded).guard, untouched, sizeof untouched) == 0)

// clang-format off
#define SET(n)                                                                                     \
    static struct {                                                                                \
        uint8_t pk[ASMLOOM_MLDSA##n##_PUBLIC_KEY_BYTES];                                           \
        uint8_t sk[ASMLOOM_MLDSA##n##_SECRET_KEY_BYTES];                                           \
        uint8_t sig[ASMLOOM_MLDSA##n##_SIGNATURE_BYTES];                                           \
    } stored##n, fresh##n;                                                                         \
                                                                                                   \
    static void make##n(void) {                                                                    \
        REQUIRE(!asmloom_mldsa##n##_keypair_from_seed(fresh##n.pk, fresh##n.sk, seed));            \
        REQUIRE(!asmloom_mldsa##n##_sign_with_rnd(fresh##n.sig, msg, sizeof msg, ctx, sizeof ctx,  \
                                                  rnd, fresh##n.sk));                              \
    }                                                                                              \
                                                                                                   \
    static void use##n(void) {                                                                     \
        static GUARDED(asmloom_mldsa##n##_signing_key) signer;                                     \
        static GUARDED(asmloom_mldsa##n##_verifying_key) verifier;                                 \
        static GUARDED(asmloom_mldsa_mu_state) state;                                              \
        const uint8_t *pk = stored##n.pk, *sk = stored##n.sk, *sig = stored##n.sig;                \
        uint8_t mu[ASMLOOM_MLDSA_MU_BYTES], again[sizeof stored##n.sig];                           \
                                                                                                   \
        REQUIRE(fread(&stored##n, sizeof stored##n, 1, stdin) == 1);                               \
        REQUIRE(!memcmp(&stored##n, &fresh##n, sizeof stored##n));                                 \
        REQUIRE(!asmloom_mldsa_verify(n, sig, sizeof again, msg, sizeof msg, ctx, sizeof ctx, pk));\
        REQUIRE(asmloom_mldsa##n##_verify(sig, sizeof again, msg, sizeof msg, NULL, 0, pk) ==      \
                ASMLOOM_ERROR_SIGNATURE);                                                          \
        REQUIRE(!asmloom_mldsa##n##_mu_init_from_pk(&state.value, ctx, sizeof ctx, pk));           \
        REQUIRE(!asmloom_mldsa_mu_update(&state.value, msg, sizeof msg) && INTACT(state));         \
        REQUIRE(!asmloom_mldsa_mu_final(&state.value, mu));                                        \
        REQUIRE(!asmloom_mldsa##n##_expand_signing_key(&signer.value, sk) && INTACT(signer));      \
        REQUIRE(!asmloom_mldsa##n##_sign_mu_expanded(again, mu, rnd, &signer.value));              \
        REQUIRE(!memcmp(again, sig, sizeof again));                                                \
        REQUIRE(!asmloom_mldsa##n##_expand_verifying_key(&verifier.value, pk) && INTACT(verifier));\
        REQUIRE(!asmloom_mldsa##n##_verify_mu_expanded(sig, sizeof again, mu, &verifier.value));   \
    }
// clang-format on

SET(44)
SET(65)
SET(87)

int main(int argc, char **argv) {
    make44();
    make65();
    make87();
    if (argc == 2 && strcmp(argv[1], "make") == 0) {
        fwrite(&fresh44, sizeof fresh44, 1, stdout);
        fwrite(&fresh65, sizeof fresh65, 1, stdout);
        fwrite(&fresh87, sizeof fresh87, 1, stdout);
    } else {
        use44();
        use65();
        use87();
        puts("used");
    }
    return EXIT_SUCCESS;
}
