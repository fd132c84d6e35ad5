/* C cannot name a register, so this twin needs GCC or Clang, for x86-64 or AArch64. Elsewhere it
 * does nothing. */
#if defined(__has_attribute) && (defined(__x86_64__) || defined(__aarch64__))

#if __has_attribute(zero_call_used_regs)
__attribute__((noinline, unused, zero_call_used_regs("all"))) static void
twin_wipe_registers(void) {
    __asm__ volatile(""); /* or the call would be dropped */
}
#else

/* Before GCC 11 and Clang 15: empty statements, each of which must find a zero in its register. */
#define ZERO(name, kind)                                                                           \
    {                                                                                              \
        register uint64_t zero __asm__(name) = 0;                                                  \
        __asm__ volatile("" : : kind(zero));                                                       \
    }
#define TWO(stem, a, b, kind) ZERO(stem #a, kind) ZERO(stem #b, kind)
#define SIX(stem, kind) TWO(stem, 0, 1, kind) TWO(stem, 2, 3, kind) TWO(stem, 4, 5, kind)
#define TEN(stem, kind) SIX(stem, kind) TWO(stem, 6, 7, kind) TWO(stem, 8, 9, kind)

/* clang-format off */
__attribute__((noinline, unused)) static void twin_wipe_registers(void) {
#if defined(__aarch64__) && defined(__ARM_NEON)
    TEN("v", "w") TEN("v1", "w") TEN("v2", "w") TWO("v3", 0, 1, "w")
#elif defined(__AVX512F__)
    TEN("xmm", "v") TEN("xmm1", "v") TEN("xmm2", "v") TWO("xmm3", 0, 1, "v")
#elif defined(__SSE2__)
    TEN("xmm", "x") SIX("xmm1", "x")
#endif
#if defined(__aarch64__)
    TEN("x", "r") SIX("x1", "r") TWO("x1", 6, 7, "r") /* x18 may be the platform's */
#else
    TWO("r", ax, cx, "r") TWO("r", dx, si, "r") TWO("r", di, 8, "r") TWO("r", 9, 10, "r")
    ZERO("r11", "r")
#endif
}
/* clang-format on */
#endif

#else
static inline void twin_wipe_registers(void) {
}
#endif
