/* Runs every operation that has secrets, which Memcheck follows as if they were uninitialised.
 * Prints each reason given for a declassification. SPDX-License-Identifier: MIT */
#include <stdio.h>
#include <string.h>
#include <valgrind/memcheck.h>

#include "asmloom_mlkem.h"
#include "require.h"

void asmloom_declassify(const char *reason, void *memory, size_t len) {
    puts(reason);
    VALGRIND_MAKE_MEM_DEFINED(memory, len);
}

int asmloom_randombytes(uint8_t *out, size_t len) {
    static uint8_t next;
    memset(out, next++, len);
    VALGRIND_MAKE_MEM_UNDEFINED(out, len);
    return 0;
}

/* An output is public once it is returned. Until then it shows that the taint got through. */
static void publish(const uint8_t *output, size_t len) {
    uint8_t secret_bits[32];
    require(VALGRIND_GET_VBITS(output, secret_bits, sizeof secret_bits) == 1, "Memcheck");
    require(!memchr(secret_bits, 0, sizeof secret_bits), "taint");
    VALGRIND_MAKE_MEM_DEFINED(output, len);
}

/* Of dk, s and z stay secret. */
#define EXERCISE(set)                                                                              \
    {                                                                                              \
        uint8_t ek[ASMLOOM_MLKEM##set##_PUBLIC_KEY_BYTES], ss[32];                                 \
        uint8_t dk[ASMLOOM_MLKEM##set##_SECRET_KEY_BYTES];                                         \
        uint8_t ct[ASMLOOM_MLKEM##set##_CIPHERTEXT_BYTES];                                         \
        asmloom_mlkem##set##_encaps_key public_key;                                                \
        asmloom_mlkem##set##_decaps_key secret_key;                                                \
                                                                                                   \
        require(!asmloom_mlkem##set##_keypair(ek, dk), "keypair");                                 \
        publish(ek, sizeof ek);                                                                    \
        VALGRIND_MAKE_MEM_UNDEFINED(dk, sizeof dk);                                                \
        VALGRIND_MAKE_MEM_DEFINED(dk + sizeof ek - 32, sizeof ek + 32);                            \
        require(!asmloom_mlkem##set##_expand_encaps_key(&public_key, ek), "expand ek");            \
        require(!asmloom_mlkem##set##_expand_decaps_key(&secret_key, dk), "expand dk");            \
        require(!asmloom_mlkem##set##_encaps_expanded(ct, ss, NULL, &public_key), "expanded");     \
        require(!asmloom_mlkem##set##_encaps(ct, ss, ek), "encaps");                               \
        publish(ct, sizeof ct);                                                                    \
        for (int changed = 0; changed < 2; changed++, ct[0] ^= 1) {                                \
            require(!asmloom_mlkem##set##_decaps(ss, ct, dk), "decaps");                           \
            publish(ss, sizeof ss);                                                                \
            require(!asmloom_mlkem##set##_decaps_expanded(ss, ct, &secret_key), "expanded");       \
            publish(ss, sizeof ss);                                                                \
        }                                                                                          \
    }

int main(void) {
    EXERCISE(512)
    EXERCISE(768)
    EXERCISE(1024)
    return 0;
}
