// The entry point, and all that the library needs of libc. SPDX-License-Identifier: MIT
    .intel_syntax noprefix
    .globl memcpy, memset, memcmp

    .section .start, "ax"
    jmp     main

    .text
memcpy:
    mov     rax, rdi
    mov     rcx, rdx
    rep movsb
    ret

memset:
    mov     r8, rdi
    mov     eax, esi
    mov     rcx, rdx
    rep stosb
    mov     rax, r8
    ret

memcmp:
    xor     eax, eax
    mov     rcx, rdx
    repe cmpsb
    seta    al
    sbb     eax, 0
    ret
