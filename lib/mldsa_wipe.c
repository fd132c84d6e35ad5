#include "mldsa_backend.h"
#include "mldsa_common.h"

void asmloom_wipe(void *memory, size_t len) {
    /* Called through a volatile pointer, so that no compiler knows what it does. */
    void *(*const volatile opaque_memset)(void *, int, size_t) = memset;
    if (len) {
        opaque_memset(memory, 0, len);
    }
}

static void wipe_frame(void) {
    uint8_t frame[WIPED_STACK_BYTES];
    asmloom_wipe(frame, sizeof frame);
}

/* Kernels leave x18 alone, since some platforms own it. Only the compiler knows if it used it. */
#if defined(__aarch64__) && defined(__has_attribute)
#if __has_attribute(zero_call_used_regs)
#define WIPES_X18
__attribute__((noinline, zero_call_used_regs("all-gpr"))) static void wipe_x18(void) {
    __asm__ volatile(""); /* or the call would be dropped */
}
#endif
#endif

void asmloom_wipe_stack(void) {
#ifdef WIPES_X18
    wipe_x18();
#endif
    /* Inlined, the frame would lie in the caller's, above what it is meant to cover. */
    void (*const volatile never_inlined)(void) = wipe_frame;
    never_inlined();
}
