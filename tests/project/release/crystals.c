/* As keys.c, through the pq-crystals interface. SPDX-License-Identifier: MIT */
#include "api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const uint8_t msg[] = "message";

static struct {
    uint8_t pk[pqcrystals_dilithium3_PUBLICKEYBYTES];
    uint8_t sk[pqcrystals_dilithium3_SECRETKEYBYTES];
    uint8_t signed_msg[pqcrystals_dilithium3_BYTES + sizeof msg];
} stored, fresh;

/* The library must still find this function in its caller. */
void randombytes(uint8_t *out, size_t len) {
    memset(out, 7, len);
}

int main(int argc, char **argv) {
    uint8_t opened[sizeof fresh.signed_msg];
    size_t len = 0;
    if (pqcrystals_dilithium3_ref_keypair(fresh.pk, fresh.sk) ||
        pqcrystals_dilithium3_ref(fresh.signed_msg, &len, msg, sizeof msg, NULL, 0, fresh.sk)) {
        return EXIT_FAILURE;
    }
    if (argc == 2 && strcmp(argv[1], "make") == 0) {
        fwrite(&fresh, sizeof fresh, 1, stdout);
        return EXIT_SUCCESS;
    }
    if (fread(&stored, sizeof stored, 1, stdin) != 1 || memcmp(&stored, &fresh, sizeof fresh) ||
        pqcrystals_dilithium3_ref_open(opened, &len, stored.signed_msg, len, NULL, 0, stored.pk)) {
        return EXIT_FAILURE;
    }
    puts("used");
    return EXIT_SUCCESS;
}
