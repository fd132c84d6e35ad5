/* As keys.c, for round-3 Dilithium. SPDX-License-Identifier: MIT */
#include "asmloom_dilithium.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const uint8_t seed[32] = {1}, msg[] = "message";

static struct {
    uint8_t pk[ASMLOOM_DILITHIUM3_PUBLIC_KEY_BYTES];
    uint8_t sk[ASMLOOM_DILITHIUM3_SECRET_KEY_BYTES];
    uint8_t sig[ASMLOOM_DILITHIUM3_SIGNATURE_BYTES];
} stored, fresh;

int main(int argc, char **argv) {
    if (asmloom_dilithium3_keypair_from_seed(fresh.pk, fresh.sk, seed) ||
        asmloom_dilithium3_sign(fresh.sig, msg, sizeof msg, fresh.sk)) {
        return EXIT_FAILURE;
    }
    if (argc == 2 && strcmp(argv[1], "make") == 0) {
        fwrite(&fresh, sizeof fresh, 1, stdout);
        return EXIT_SUCCESS;
    }
    if (fread(&stored, sizeof stored, 1, stdin) != 1 || memcmp(&stored, &fresh, sizeof fresh) ||
        asmloom_dilithium3_verify(stored.sig, sizeof stored.sig, msg, sizeof msg, stored.pk)) {
        return EXIT_FAILURE;
    }
    puts("used");
    return EXIT_SUCCESS;
}
