/* C cannot name a register, so this twin needs GCC or Clang, for x86-64 or AArch64. Elsewhere it
 * does nothing. */
#if defined(__has_attribute) && (defined(__x86_64__) || defined(__aarch64__))

#if __has_attribute(zero_call_used_regs)
__attribute__((noinline, unused, zero_call_used_regs("all"))) static void
twin_wipe_registers(void) {
    __asm__ volatile(""); /* or the call would be dropped */
}
#else
#include "runtime_zeroing.h"

/* Before GCC 11 and Clang 15. */
/* clang-format off */
__attribute__((noinline, unused)) static void twin_wipe_registers(void) {
#if defined(__aarch64__) && defined(__ARM_NEON)
    ZERO_10("v", "w") ZERO_10("v1", "w") ZERO_10("v2", "w") ZERO_2("v3", 0, 1, "w")
#elif defined(__AVX512F__)
    ZERO_10("xmm", "v") ZERO_10("xmm1", "v") ZERO_10("xmm2", "v") ZERO_2("xmm3", 0, 1, "v")
#elif defined(__SSE2__)
    ZERO_10("xmm", "x") ZERO_6("xmm1", "x")
#endif
#if defined(__aarch64__)
    ZERO_10("x", "r") ZERO_6("x1", "r") ZERO_2("x1", 6, 7, "r") /* x18 may be the platform's */
#else
    ZERO_2("r", ax, cx, "r") ZERO_2("r", dx, si, "r") ZERO_2("r", di, 8, "r")
    ZERO_2("r", 9, 10, "r") ZERO("r11", "r")
#endif
}
/* clang-format on */
#endif

#else
static inline void twin_wipe_registers(void) {
}
#endif
