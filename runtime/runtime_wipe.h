/* Wiping secrets from memory, from the stack and from the registers. */
#ifndef ASMLOOM_RUNTIME_WIPE_H
#define ASMLOOM_RUNTIME_WIPE_H

#include "runtime_common.h"

/* Zeroes memory in a way that the compiler keeps. */
#if WIPE_IS_PUBLIC
EXPORTED void asmloom_wipe(void *memory, size_t len);
#else
INTERNAL void asmloom_wipe(void *memory, size_t len);
#endif

/* A first call of memcpy may enter the dynamic linker, which saves the registers further down. */
#ifdef __GLIBC__
#define LINKER_STACK_BYTES 4096
#else
#define LINKER_STACK_BYTES 0
#endif

#define WIPED_STACK_BYTES (CALLEE_STACK_BYTES + LINKER_STACK_BYTES)

/* Zeroes the frames that the caller's callees have left behind. */
INTERNAL void asmloom_wipe_stack(void);

/* Zeroes the registers that a callee may change. In the generated runtime_backend.c. */
INTERNAL void asmloom_wipe_scratch_registers(void);

/* Where the processor has zmm16 to zmm31, glibc's memcpy uses them, whatever our own target is. */
#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__)
#define WIPES_HIGH_VECTORS
INTERNAL void asmloom_wipe_high_vectors(void);
#endif

/* The last step of a function whose callees had secrets. */
static inline void wipe_traces(void) {
#ifdef WIPES_HIGH_VECTORS
    asmloom_wipe_high_vectors();
#endif
    asmloom_wipe_scratch_registers();
    asmloom_wipe_stack();
}

#endif
