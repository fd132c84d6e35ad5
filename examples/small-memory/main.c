/* Makes an ML-DSA-65 key, signs and verifies, within 8 KiB of stack. SPDX-License-Identifier: MIT
 */
#include "asmloom_mldsa.h"

#include <stdio.h>

enum { ALLOWED_BYTES = 8192, PAINTED_BYTES = 2 * ALLOWED_BYTES, LIVE_BYTES = 256, PAINT = 0xc5 };

extern char stack_top[]; /* from the linker script */

/* Read your hardware generator here. This example signs deterministically. */
int asmloom_randombytes(uint8_t *out, size_t len) {
    (void)out;
    (void)len;
    return -1;
}

static volatile uint8_t *at_depth(size_t depth) {
    return (volatile uint8_t *)((uintptr_t)stack_top - depth);
}

static void paint_stack(void) {
    for (size_t depth = LIVE_BYTES; depth <= PAINTED_BYTES; depth++) {
        *at_depth(depth) = PAINT;
    }
}

static size_t deepest_use(void) {
    size_t depth = PAINTED_BYTES;
    while (*at_depth(depth) == PAINT) {
        depth--;
    }
    return depth;
}

int main(void) {
    /* The library only reads a key, so a device can keep it in flash. */
    static uint8_t pk[ASMLOOM_MLDSA65_PUBLIC_KEY_BYTES], sk[ASMLOOM_MLDSA65_SECRET_KEY_BYTES];
    static uint8_t sig[ASMLOOM_MLDSA65_SIGNATURE_BYTES];
    static const uint8_t seed[ASMLOOM_MLDSA_SEED_BYTES] = "not a secret: an example";
    static const uint8_t rnd[ASMLOOM_MLDSA_RND_BYTES];
    static const uint8_t reading[] = "meter 7: 1204 kWh";

    paint_stack();
    if (asmloom_mldsa65_keypair_from_seed(pk, sk, seed) ||
        asmloom_mldsa65_sign_with_rnd(sig, reading, sizeof reading, NULL, 0, rnd, sk) ||
        asmloom_mldsa65_verify(sig, sizeof sig, reading, sizeof reading, NULL, 0, pk)) {
        puts("Failed");
        return 1;
    }
    const size_t used = deepest_use();
    printf("Signed and verified with ML-DSA-65 in %u bytes of stack\n", (unsigned)used);
    return used > ALLOWED_BYTES;
}
