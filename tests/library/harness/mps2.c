/*
 * The harness bare-metal on QEMU's MPS2 boards, talking through semihosting. There are no guard
 * pages and no threads; canaries still catch stray writes. SPDX-License-Identifier: MIT
 */
#include "platform.h"

enum { SYS_OPEN = 1, SYS_WRITE = 5, SYS_READ = 6, SYS_EXIT_EXTENDED = 0x20 };
enum { MODE_READ = 1, MODE_WRITE = 5, APPLICATION_EXIT = 0x20026 };

extern uint8_t stack_top[]; /* mps2.ld */
static _Alignas(64) uint8_t slots[SLOTS][SLOT_BYTES];
static uintptr_t input, output;

static uintptr_t semihost(uintptr_t operation, uintptr_t a, uintptr_t b, uintptr_t c) {
    const uintptr_t block[] = {a, b, c};
    register uintptr_t result __asm__("r0") = operation;
    register const uintptr_t *parameters __asm__("r1") = block;
    __asm__ volatile("bkpt 0xab" : "+r"(result) : "r"(parameters) : "memory");
    return result;
}

static void stop(uintptr_t status) {
    semihost(SYS_EXIT_EXTENDED, APPLICATION_EXIT, status, 0);
}

/* Each call answers with the bytes that it left undone. */
static bool transfer(uintptr_t operation, uintptr_t file, uintptr_t bytes, size_t len) {
    while (len) {
        const size_t left = semihost(operation, file, bytes, len);
        if (left >= len) {
            return false;
        }
        bytes += len - left;
        len = left;
    }
    return true;
}

void platform_read(void *bytes, size_t len) {
    if (!transfer(SYS_READ, input, (uintptr_t)bytes, len)) {
        stop(0);
    }
}

void platform_write(const void *bytes, size_t len) {
    if (!transfer(SYS_WRITE, output, (uintptr_t)bytes, len)) {
        stop(1);
    }
}

uint8_t *platform_open_slot(size_t slot) {
    return slots[slot];
}

void platform_make_read_only(size_t slot) {
    (void)slot;
}

void platform_run(void (*job)(size_t), size_t count) {
    for (size_t i = 0; i < count; i++) {
        job(i);
    }
}

#ifndef ASMLOOM_CUSTOM_RANDOM
/* A board's own generator. */
int asmloom_randombytes(uint8_t *out, size_t len) {
    static const char path[] = "/dev/urandom";
    static uintptr_t source;
    source = source ? source : semihost(SYS_OPEN, (uintptr_t)path, MODE_READ, sizeof path - 1);
    return !transfer(SYS_READ, source, (uintptr_t)out, len);
}
#endif

/* QEMU has loaded the data and zeroed the rest. */
static void reset(void) {
    static const char console[] = ":tt";
#ifdef __ARM_FP
    *(volatile uint32_t *)0xe000ed88 |= 0xf << 20; /* CPACR: switch the FPU on */
#endif
    input = semihost(SYS_OPEN, (uintptr_t)console, MODE_READ, sizeof console - 1);
    output = semihost(SYS_OPEN, (uintptr_t)console, MODE_WRITE, sizeof console - 1);
    serve();
}

static void fault(void) {
    stop(2);
}

__attribute__((section(".vectors"), used)) static const struct {
    void *stack;
    void (*handlers[3])(void); /* reset, NMI and HardFault */
} vectors = {stack_top, {reset, fault, fault}};
