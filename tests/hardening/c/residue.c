/* Makes a call on a blank stack with blank registers, and sends back both as it left them.
 *
 *     request  a `request`
 *     reply    status, secret key, registers, stack
 *
 * Freestanding, for the platforms of tests/library. SPDX-License-Identifier: MIT */
#include <string.h>

#include "mldsa_common.h"
#include "platform.h"
#include "sets.h"

enum { REGISTER_BYTES = 3072, STACK_BYTES = 128 * 1024 };
enum { KEYPAIR, KEYPAIR_FROM_SEED, PK_FROM_SK, EXPAND, SIGN, SIGN_EXPANDED };

/* In observe.S. */
void observe(void (*call)(void), uint8_t *stack_top, uint8_t *registers);

static struct { uint8_t set, operation, random[32], sk[MAX_SK_BYTES]; } request;

static uint8_t pk[MAX_PK_BYTES], sig[MAX_SIG_BYTES];
static asmloom_mldsa87_signing_key key;
static int32_t status;

/* Without memcpy, whose first call would leave the dynamic linker's frames on the stack. */
int asmloom_randombytes(uint8_t *out, size_t len) {
    const volatile uint8_t *in = request.random;
    while (len--) {
        *out++ = *in++;
    }
    return 0;
}

static int perform(const parameter_set *set) {
    switch (request.operation) {
    case KEYPAIR:
        return set->keypair(pk, request.sk);
    case KEYPAIR_FROM_SEED:
        return set->keypair_from_seed(pk, request.sk, request.random);
    case PK_FROM_SK:
        return set->pk_from_sk(pk, request.sk);
    case EXPAND:
        return set->expand_signing_key(&key, request.sk);
    case SIGN:
        return set->sign(sig, NULL, 0, NULL, request.sk);
    default:
        return set->sign_expanded(sig, NULL, 0, request.random, &key);
    }
}

static void call(void) {
    status = perform(asmloom_sets[request.set]);
}

void serve(void) {
    static ASMLOOM_ALIGNED uint8_t left[REGISTER_BYTES + STACK_BYTES];

#ifdef WIPES_HIGH_VECTORS
    asmloom_wipe_high_vectors(); /* detects the processor, which would set the first call apart */
#endif
    for (;;) {
        platform_read(&request, sizeof request);
        if (request.operation == SIGN_EXPANDED) {
            asmloom_sets[request.set]->expand_signing_key(&key, request.sk);
        }
        memset(left, 0, sizeof left);
        observe(call, left + sizeof left, left);
        platform_write(&status, sizeof status);
        platform_write(request.sk, sizeof request.sk);
        platform_write(left, sizeof left);
    }
}
