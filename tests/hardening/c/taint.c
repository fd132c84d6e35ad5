/* Runs every operation that has secrets, which Memcheck follows as if they were uninitialised.
 * Prints each reason given for a declassification, and ignores the one named by its argument.
 * SPDX-License-Identifier: MIT */
#include <stdio.h>
#include <string.h>
#include <valgrind/memcheck.h>

#include "require.h"
#include "sets.h"

enum { SIGNATURES = 4, MAX_REASONS = 16 };

static const char *ignored = "";

void asmloom_declassify(const char *reason, void *memory, size_t len) {
    static const char *seen[MAX_REASONS];
    size_t i = 0;

    while (seen[i] && strcmp(seen[i], reason) != 0) {
        i++;
    }
    if (!seen[i]) {
        puts(seen[i] = reason);
    }
    if (strcmp(reason, ignored) != 0) {
        VALGRIND_MAKE_MEM_DEFINED(memory, len);
    }
}

int asmloom_randombytes(uint8_t *out, size_t len) {
    static uint8_t next;
    memset(out, next++, len);
    VALGRIND_MAKE_MEM_UNDEFINED(out, len);
    return 0;
}

/* An output is public once it is returned. Until then it shows that the taint got through. */
static void publish(const uint8_t *output, size_t len) {
    uint8_t secret_bits[64];
    require(VALGRIND_GET_VBITS(output + 64, secret_bits, sizeof secret_bits) == 1, "Memcheck");
    require(!memchr(secret_bits, 0, sizeof secret_bits), "taint");
    VALGRIND_MAKE_MEM_DEFINED(output, len);
}

static void exercise(const parameter_set *set) {
    static uint8_t pk[MAX_PK_BYTES], sk[MAX_SK_BYTES], sig[MAX_SIG_BYTES];
    static asmloom_mldsa87_signing_key key;
    const uint8_t msg[3] = {1, 2, 3};

    require(!set->keypair(pk, sk), "keypair");
    publish(pk, set->pk_bytes);
    /* All but rho and tr, down to the bits that Memcheck could tell are zero. */
    VALGRIND_MAKE_MEM_UNDEFINED(sk + KEY_START, set->sk_bytes - KEY_START);
    VALGRIND_MAKE_MEM_DEFINED(sk + TR_START, S1_START - TR_START);

    require(!set->pk_from_sk(pk, sk), "pk_from_sk");
    publish(pk, set->pk_bytes);
    require(!set->expand_signing_key(&key, sk), "expand_signing_key");
    for (size_t i = 0; i < SIGNATURES; i++) {
        require(i % 2 ? !set->sign_expanded(sig, msg, sizeof msg, NULL, &key)
                      : !set->sign(sig, msg, sizeof msg, NULL, sk),
                "sign");
        publish(sig, set->sig_bytes);
        require(!set->verify(sig, set->sig_bytes, msg, sizeof msg, pk), "verify");
    }

    sk[S1_START] = 0xff;
    VALGRIND_MAKE_MEM_UNDEFINED(sk + S1_START, 1);
    require(set->sign(sig, msg, sizeof msg, NULL, sk) == ASMLOOM_ERROR_SECRET_KEY, "malformed");
}

int main(int argc, char **argv) {
    ignored = argc > 1 ? argv[1] : ignored;
    for (size_t i = 0; i < SET_COUNT; i++) {
        exercise(asmloom_sets[i]);
    }
    return 0;
}
