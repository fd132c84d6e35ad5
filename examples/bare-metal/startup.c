/* From reset to main on QEMU's MPS2 boards, with the C library's I/O through semihosting.
 * SPDX-License-Identifier: MIT */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

extern char data_start[], data_end[], data_in_flash[], bss_start[], bss_end[], stack_top[];
void initialise_monitor_handles(void);
int main(void);

void reset(void) {
    /* Some Cortex-M4 and M7 kernels park values in the FPU's registers. */
    volatile uint32_t *const coprocessor_access = (volatile uint32_t *)0xe000ed88;
    *coprocessor_access |= 0xfU << 20;
    __asm__ volatile("dsb\n\tisb");

    memcpy(data_start, data_in_flash, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    initialise_monitor_handles();
    const int status = main();
    fflush(NULL);
    _exit(status);
}

static void fault(void) {
    _exit(2);
}

__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*reset)(void), (*nmi)(void), (*hard_fault)(void);
} vectors = {stack_top, reset, fault, fault};
