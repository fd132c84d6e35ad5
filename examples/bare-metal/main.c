/* Signs a report and checks it, without an operating system. SPDX-License-Identifier: MIT */
#include "asmloom_mldsa.h"

#include <stdio.h>

/* Read your hardware generator here. This board has none, so _keypair and _sign would fail. */
int asmloom_randombytes(uint8_t *out, size_t len) {
    (void)out;
    (void)len;
    return -1;
}

int main(void) {
    static uint8_t pk[ASMLOOM_MLDSA44_PUBLIC_KEY_BYTES], sk[ASMLOOM_MLDSA44_SECRET_KEY_BYTES];
    static uint8_t sig[ASMLOOM_MLDSA44_SIGNATURE_BYTES];
    /* A real device is given a secret seed of its own. */
    static const uint8_t seed[ASMLOOM_MLDSA_SEED_BYTES] = "for this example only";
    static const uint8_t deterministic[ASMLOOM_MLDSA_RND_BYTES];
    static const uint8_t report[] = "21 degrees";

    const int failed =
        asmloom_mldsa44_keypair_from_seed(pk, sk, seed) ||
        asmloom_mldsa44_sign_with_rnd(sig, report, sizeof report, NULL, 0, deterministic, sk) ||
        asmloom_mldsa44_verify(sig, sizeof sig, report, sizeof report, NULL, 0, pk);
    puts(failed ? "Failed" : "Signed and verified on bare metal");
    return failed;
}
