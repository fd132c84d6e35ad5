/*
 * Calls the library on behalf of the tests. Freestanding, and keeps nothing between requests.
 *
 *     request  entropy length, entropy
 *              buffer count, then each: start in its slot, length, writable, bytes
 *              call count, then each: function, argument count, then each: slot, value
 *     reply    for each call: status, bytes of stack used
 *              for each writable buffer: bytes
 *
 * Numbers are little-endian 32-bit words. An argument is an offset into a slot, or a plain number
 * if its slot is NO_SLOT. SPDX-License-Identifier: MIT
 */
#include "platform.h"

enum { MAX_ARGUMENTS = 8, MAX_ENTROPY = 256, NO_SLOT = 255 };
#define PAINT ((uintptr_t)0xc5a3e1d7c5a3e1d7U)

/* Every function takes at most eight word-sized arguments, and callers pop them on every ABI. */
typedef int word_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                          uintptr_t, uintptr_t);
typedef void any_function(void);

typedef struct {
    uint8_t *slot;
    uint32_t start, len, writable;
} buffer;

typedef struct {
    word_function *function;
    uintptr_t arguments[MAX_ARGUMENTS];
    int32_t status;
    uint32_t stack_bytes;
} call;

/* Written by header.py: the library's header, and `static any_function *const functions[]`. */
#include "functions.inc"

static buffer buffers[SLOTS];
static call calls[MAX_JOBS];
static uint8_t entropy[MAX_ENTROPY];
static size_t entropy_len, entropy_used;

#ifdef ASMLOOM_CUSTOM_RANDOM
/* Hands out the request's entropy, and fails part-way through when that runs out. */
int asmloom_randombytes(uint8_t *out, size_t len) {
    for (size_t i = 0; i < len; i++) {
        if (entropy_used == entropy_len) {
            return 1;
        }
        out[i] = entropy[entropy_used++];
    }
    return 0;
}
#endif

static uint32_t read_word(void) {
    uint32_t word = 0;
    platform_read(&word, sizeof word);
    return word;
}

static uint32_t read_at_most(size_t limit) {
    uint32_t word = read_word();
    if (word > limit) {
        __builtin_trap();
    }
    return word;
}

static void read_buffer(size_t slot) {
    buffer *b = &buffers[slot];
    b->slot = platform_open_slot(slot);
    b->start = read_at_most(SLOT_BYTES);
    b->len = read_at_most(SLOT_BYTES - b->start);
    b->writable = read_word();
    platform_read(b->slot + b->start, b->len);
    if (!b->writable) {
        platform_make_read_only(slot);
    }
}

static void read_call(call *c) {
    size_t last_function = sizeof functions / sizeof functions[0] - 1;
    c->function = (word_function *)functions[read_at_most(last_function)];
    size_t count = read_at_most(MAX_ARGUMENTS);
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = read_word();
        c->arguments[i] = (slot == NO_SLOT ? 0 : (uintptr_t)buffers[slot].slot) + read_word();
    }
}

/* Paints the stack that the caller's next call will use, and gives the lowest painted address. */
__attribute__((noinline)) static void paint_stack(volatile uintptr_t *bottom) {
    volatile uintptr_t area[PAINTED_BYTES / sizeof(uintptr_t)];
    for (size_t i = 0; i < sizeof area / sizeof area[0]; i++) {
        area[i] = PAINT;
    }
    *bottom = (uintptr_t)area; // NOLINT(clang-analyzer-core.StackAddressEscape)
}

static void perform(size_t index) {
    call *c = &calls[index];
    const uintptr_t *a = c->arguments;
    volatile uintptr_t bottom = 0;
    paint_stack(&bottom);
    c->status = c->function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
    const volatile uintptr_t *mark = (const volatile uintptr_t *)bottom;
    while (*mark == PAINT) {
        mark++;
    }
    c->stack_bytes = (uint32_t)((uintptr_t)&bottom - (uintptr_t)mark);
}

void serve(void) {
    for (;;) {
        entropy_used = 0;
        entropy_len = read_at_most(MAX_ENTROPY);
        platform_read(entropy, entropy_len);
        size_t buffer_count = read_at_most(SLOTS);
        for (size_t i = 0; i < buffer_count; i++) {
            read_buffer(i);
        }
        size_t call_count = read_at_most(MAX_JOBS);
        for (size_t i = 0; i < call_count; i++) {
            read_call(&calls[i]);
        }

        platform_run(perform, call_count);

        for (size_t i = 0; i < call_count; i++) {
            platform_write(&calls[i].status, sizeof calls[i].status);
            platform_write(&calls[i].stack_bytes, sizeof calls[i].stack_bytes);
        }
        for (size_t i = 0; i < buffer_count; i++) {
            if (buffers[i].writable) {
                platform_write(buffers[i].slot + buffers[i].start, buffers[i].len);
            }
        }
    }
}
