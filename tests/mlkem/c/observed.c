/* Makes a call on a blank stack with blank registers, and sends back both as it left them.
 *
 *     request  a `request`
 *     reply    status, registers, stack
 *
 * Freestanding, for the platforms of tests/library. SPDX-License-Identifier: MIT */
#include <string.h>

#include "asmloom_mlkem.h"
#include "platform.h"

#define PASTE(a, b, c) a##b##c
#define JOIN(a, b, c) PASTE(a, b, c)
#define API(name) JOIN(asmloom_mlkem, SET, _##name)
#define SIZE(name) JOIN(ASMLOOM_MLKEM, SET, _##name##_BYTES)

enum { REGISTER_BYTES = 3072, STACK_BYTES = 64 * 1024 };
enum { KEYPAIR, ENCAPS, ENCAPS_EXPANDED, DECAPS, EXPAND, DECAPS_EXPANDED };

/* In observe.S. */
void observe(void (*call)(void), uint8_t *stack_top, uint8_t *registers);

static struct {
    uint8_t operation, random[64], ek[SIZE(PUBLIC_KEY)], dk[SIZE(SECRET_KEY)], ct[SIZE(CIPHERTEXT)];
} request;

static API(encaps_key) public_key;
static API(decaps_key) secret_key;
static uint8_t ss[32];
static int32_t status;

/* Without memcpy, whose first call would leave the dynamic linker's frames on the stack. */
int asmloom_randombytes(uint8_t *out, size_t len) {
    const volatile uint8_t *in = request.random;
    while (len--) {
        *out++ = *in++;
    }
    return 0;
}

static int perform(void) {
    switch (request.operation) {
    case KEYPAIR:
        return API(keypair)(request.ek, request.dk);
    case ENCAPS:
        return API(encaps)(request.ct, ss, request.ek);
    case ENCAPS_EXPANDED:
        return API(encaps_expanded)(request.ct, ss, NULL, &public_key);
    case DECAPS:
        return API(decaps)(ss, request.ct, request.dk);
    case EXPAND:
        return API(expand_decaps_key)(&secret_key, request.dk);
    default:
        return API(decaps_expanded)(ss, request.ct, &secret_key);
    }
}

static void call(void) {
    status = perform();
}

void serve(void) {
    static ASMLOOM_ALIGNED uint8_t left[REGISTER_BYTES + STACK_BYTES];

    for (;;) {
        platform_read(&request, sizeof request);
        API(expand_encaps_key)(&public_key, request.ek);
        API(expand_decaps_key)(&secret_key, request.dk);
        memset(left, 0, sizeof left);
        observe(call, left + sizeof left, left);
        platform_write(&status, sizeof status);
        platform_write(left, sizeof left);
    }
}
