// A Win64 function that passes its six arguments on to `callee`, with a canary in each register
// that Win64 preserves. Afterwards `damage` is nonzero if one has changed.
#define SCALARS rbx, rbp, rdi, rsi, r12, r13, r14, r15
#define VECTORS 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define FRAME (48 + 160 + 8)

    .intel_syntax noprefix
    .text
    .globl with_canaries
with_canaries:
    .irp register, SCALARS
    push \register
    .endr
    sub rsp, FRAME
    .irp offset, 32, 40
    mov rax, [rsp + FRAME + 72 + \offset]
    mov [rsp + \offset], rax
    .endr

    movabs rax, 0x5a5aa5a55a5aa500
    .irp n, VECTORS
    vmovdqa [rsp + 48 + 16 * (\n - 6)], xmm\n
    inc rax
    vmovq xmm\n, rax
    vpbroadcastq xmm\n, xmm\n
    .endr
    .irp register, SCALARS
    inc rax
    mov \register, rax
    .endr

    call [rip + callee]

    xor edx, edx
    movabs r8, 0x5a5aa5a55a5aa500
    .irp n, VECTORS
    inc r8
    .irp half, 0, 1
    vpextrq rcx, xmm\n, \half
    xor rcx, r8
    or rdx, rcx
    .endr
    vmovdqa xmm\n, [rsp + 48 + 16 * (\n - 6)]
    .endr
    .irp register, SCALARS
    inc r8
    xor \register, r8
    or rdx, \register
    .endr
    mov [rip + damage], rdx

    add rsp, FRAME
    .irp register, r15, r14, r13, r12, rsi, rdi, rbp, rbx
    pop \register
    .endr
    ret

    .section .note.GNU-stack, "", @progbits
