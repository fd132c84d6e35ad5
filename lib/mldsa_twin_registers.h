/* C cannot name a register, so this twin works only where the compiler helps: GCC 11 or Clang 15,
 * and later. Elsewhere it does nothing. */
#if defined(__has_attribute) && (defined(__x86_64__) || defined(__aarch64__))
#if __has_attribute(zero_call_used_regs)
#define ZEROES_REGISTERS
#endif
#endif

#ifdef ZEROES_REGISTERS
__attribute__((noinline, unused, zero_call_used_regs("all"))) static void
twin_wipe_registers(void) {
    __asm__ volatile(""); /* or the call would be dropped */
}
#else
static inline void twin_wipe_registers(void) {
}
#endif
