/* Runs each operation of one parameter set, and stops after each for costs.py to read the meters.
 * SPDX-License-Identifier: MIT */
#include "asmloom_mldsa.h"

#define PASTE(a, b, c) a##b##c
#define JOIN(a, b, c) PASTE(a, b, c)
#define API(name) JOIN(asmloom_mldsa, SET, _##name)
#define BYTES(name) JOIN(ASMLOOM_MLDSA, SET, _##name##_BYTES)

static uint8_t pk[BYTES(PUBLIC_KEY)], sk[BYTES(SECRET_KEY)], sig[BYTES(SIGNATURE)];
static uint8_t seed[32], msg[59];

int asmloom_randombytes(uint8_t *out, size_t len) {
    (void)out;
    return len > 0;
}

/* Bochs's time-stamp counter counts instructions. */
static void stop(int error) {
    if (error) {
        __builtin_trap();
    }
    *(volatile uint32_t *)OUTBOX = (uint32_t)__builtin_ia32_rdtsc();
    __asm__ volatile("xchg %%bx, %%bx" ::: "memory");
}

int main(void) {
    for (stop(0);; seed[0]++) {
        stop(API(keypair_from_seed)(pk, sk, seed));
        stop(API(sign_with_rnd)(sig, msg, sizeof msg, NULL, 0, seed, sk));
        stop(API(verify)(sig, sizeof sig, msg, sizeof msg, NULL, 0, pk));
    }
}
