/* Calls a kernel as a Windows compiler would, through the canaries of win64_canaries.S. */
#include <stdint.h>

typedef uint32_t system_v(void *, void *, void *, void *, void *, void *);
__attribute__((ms_abi)) uint32_t with_canaries(void *, void *, void *, void *, void *, void *);

__attribute__((visibility("hidden"))) void *callee;
__attribute__((visibility("hidden"))) uint64_t damage;

/* Returns the kernel's result, and in bit 32 whether a preserved register changed. */
uint64_t call_win64(void *kernel, void **a) {
    callee = kernel;
    const uint32_t result = with_canaries(a[0], a[1], a[2], a[3], a[4], a[5]);
    return result | (uint64_t)(damage != 0) << 32;
}

uint32_t call_system_v(system_v *kernel, void **a) {
    return kernel(a[0], a[1], a[2], a[3], a[4], a[5]);
}

/* Each breaks the convention in one way, which the canaries must notice. */
__asm__(".text\n"
        ".globl spoils_rsi, spoils_xmm15\n"
        "spoils_rsi: xor %esi, %esi; ret\n"
        "spoils_xmm15: pxor %xmm15, %xmm15; ret\n");
