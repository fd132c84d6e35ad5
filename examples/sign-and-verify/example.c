/*
 * Makes an ML-DSA-65 key pair, signs a message, verifies it, and sees a changed message rejected.
 *
 *     asmloom build -o DIR
 *     cc -I DIR example.c DIR/libasmloom_mldsa.a -o example
 *
 * SPDX-License-Identifier: MIT
 */
#include "asmloom_mldsa.h"

#include <stdio.h>
#include <stdlib.h>

static void expect(const char *step, int status, int expected) {
    if (status != expected) {
        (void)fprintf(stderr, "%s returned %d, not %d\n", step, status, expected);
        exit(EXIT_FAILURE);
    }
}

int main(void) {
    uint8_t pk[ASMLOOM_MLDSA65_PUBLIC_KEY_BYTES];
    uint8_t sk[ASMLOOM_MLDSA65_SECRET_KEY_BYTES];
    uint8_t sig[ASMLOOM_MLDSA65_SIGNATURE_BYTES];
    uint8_t msg[] = "Pay 10 coins";
    const size_t msg_len = sizeof msg - 1;
    /* The context keeps a signature made for one purpose from serving another. It may be empty. */
    const uint8_t ctx[] = "payments";
    const size_t ctx_len = sizeof ctx - 1;

    expect("keypair", asmloom_mldsa65_keypair(pk, sk), 0);
    printf("Made an ML-DSA-65 key pair: %zu bytes public, %zu secret\n", sizeof pk, sizeof sk);

    int status = asmloom_mldsa65_sign(sig, msg, msg_len, ctx, ctx_len, sk);
    asmloom_wipe(sk, sizeof sk);
    expect("sign", status, 0);
    printf("Signed \"%s\": %zu bytes\n", (const char *)msg, sizeof sig);

    status = asmloom_mldsa65_verify(sig, sizeof sig, msg, msg_len, ctx, ctx_len, pk);
    expect("verify", status, 0);
    printf("Accepted the signature on \"%s\"\n", (const char *)msg);

    msg[4] = '9';
    status = asmloom_mldsa65_verify(sig, sizeof sig, msg, msg_len, ctx, ctx_len, pk);
    expect("verify after tampering", status, ASMLOOM_ERROR_SIGNATURE);
    printf("Rejected the signature on \"%s\"\n", (const char *)msg);
    return EXIT_SUCCESS;
}
