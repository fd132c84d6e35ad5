// void observe(void (*call)(void), uint8_t *stack_top, uint8_t *registers)
//
// Calls on another stack with blank registers, and then stores the scratch ones in `registers`,
// which must start as zeros. SPDX-License-Identifier: MIT
    .text
    .globl  observe
    .type   observe, %function

#if defined(__x86_64__)
#define SAVED rbx, rbp, r12, r13, r14, r15
#define SCRATCH rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
#define VECTOR_STATE 0xe7 // x87, xmm, ymm, masks and zmm, as far as they exist
#define MXCSR 24
#define STATES_IN_USE 512
    .intel_syntax noprefix
observe:
    .irp    r, SAVED
    push    \r
    .endr
    mov     rbx, rdi
    mov     rbp, rsp
    mov     r12, rdx
    mov     rsp, rsi
    stmxcsr [r12 + 128 + MXCSR]
    mov     eax, VECTOR_STATE
    xor     edx, edx
    xrstor  [r12 + 128]
    .irp    r, SCRATCH, r13, r14, r15
    xor     \r, \r
    .endr
    call    rbx
    lea     rsp, [r12 + 128]
    .irp    r, SCRATCH
    push    \r
    .endr
    mov     rsp, rbp
    mov     eax, VECTOR_STATE
    xor     edx, edx
    xsave   [r12 + 128]
    mov     qword ptr [r12 + 128 + STATES_IN_USE], 0
    .irp    r, r15, r14, r13, r12, rbp, rbx
    pop     \r
    .endr
    ret

#elif defined(__aarch64__)
#define SCRATCH 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18
#define SAVED 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
observe:
    sub     sp, sp, #256
    .irp    n, SAVED
    str     x\n, [sp, #8 * \n]
    .endr
    .irp    n, 8, 9, 10, 11, 12, 13, 14, 15
    str     d\n, [sp, #8 * \n]
    .endr
    mov     x19, x0
    mov     x20, sp
    mov     x21, x2
    mov     sp, x1
    .irp    n, SCRATCH, 22, 23, 24, 25, 26, 27, 28, 29
    mov     x\n, #0
    .endr
    .irp    n, SCRATCH, SAVED, 31
    movi    v\n\().16b, #0
    .endr
    blr     x19
    .irp    n, SCRATCH
    str     x\n, [x21, #8 * \n]
    .endr
    .irp    n, SCRATCH, SAVED, 31
    str     q\n, [x21, #256 + 16 * \n]
    .endr
    mov     sp, x20
    .irp    n, SAVED
    ldr     x\n, [sp, #8 * \n]
    .endr
    .irp    n, 8, 9, 10, 11, 12, 13, 14, 15
    ldr     d\n, [sp, #8 * \n]
    .endr
    add     sp, sp, #256
    ret

#else
    .syntax unified
    .thumb
observe:
    push    {r4-r11, lr}
    mov     r4, r0
    mov     r5, sp
    mov     r6, r2
    mov     sp, r1
    ldm     r6, {r0-r3, r7-r12}
    blx     r4
    stm     r6, {r0-r3, r12}
    mov     sp, r5
    pop     {r4-r11, pc}
#endif

    .section .note.GNU-stack, "", %progbits
