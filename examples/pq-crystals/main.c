/* A program that knows only the pq-crystals interface. SPDX-License-Identifier: MIT */
#include "api.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

void randombytes(uint8_t *out, size_t len) {
    if (getentropy(out, len)) {
        abort();
    }
}

int main(void) {
    static const uint8_t text[] = "Signed and opened through the pq-crystals interface";
    uint8_t pk[pqcrystals_dilithium3_PUBLICKEYBYTES], sk[pqcrystals_dilithium3_SECRETKEYBYTES];
    uint8_t sm[pqcrystals_dilithium3_BYTES + sizeof text], opened[sizeof sm];
    size_t smlen, mlen;

    if (pqcrystals_dilithium3_ref_keypair(pk, sk) ||
        pqcrystals_dilithium3_ref(sm, &smlen, text, sizeof text, NULL, 0, sk) ||
        pqcrystals_dilithium3_ref_open(opened, &mlen, sm, smlen, NULL, 0, pk)) {
        return EXIT_FAILURE;
    }
    puts((const char *)opened);
    return EXIT_SUCCESS;
}
