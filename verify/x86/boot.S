// A ROM that takes Bochs from reset to 64-bit mode, then calls the code at PAYLOAD.
// bochs.py supplies the page tables, and has the same addresses.

#define ROM 0xf0000
#define STATUS 0x100000   /* why the machine stopped: an exception's number, or RETURNED */
#define SAVED_STATE 0x100008
#define PAGE_TABLES 0x101000
#define STACK_TOP 0x200000
#define PAYLOAD 0x200000
#define MEMORY_END 0x4000000
#define RETURNED 32
#define AT(label) (ROM + label - rom)

    .intel_syntax noprefix
    .text
    .code16
rom:
    cli
    lgdt    cs:[gdt_pointer - rom]
    mov     eax, 1
    mov     cr0, eax
    .byte   0x66, 0xea                  // a far jump
    .long   AT(protected_mode)
    .word   8

    .code32
protected_mode:
    mov     ax, 16
    mov     ds, ax
    mov     es, ax
    mov     ss, ax
    // Bochs hands out memory as it is first touched, and only this order matches the loaded image.
    mov     ebx, STATUS
1:  mov     eax, [ebx]
    add     ebx, 0x10000
    cmp     ebx, MEMORY_END
    jb      1b
    mov     eax, 0x40620                // PAE, SSE and XSAVE
    mov     cr4, eax
    mov     eax, PAGE_TABLES
    mov     cr3, eax
    mov     ecx, 0xc0000080
    mov     eax, 0x100                  // long mode
    xor     edx, edx
    wrmsr
    mov     eax, 0x80010023             // paging, with read-only pages enforced
    mov     cr0, eax
    .byte   0xea
    .long   AT(long_mode)
    .word   24

    .code64
long_mode:
    mov     esp, STACK_TOP
    lidt    [rip + idt_pointer]
    fninit
    mov     eax, 13                     // the register state that this processor has
    xor     ecx, ecx
    cpuid
    and     eax, [SAVED_STATE]
    xor     ecx, ecx
    xor     edx, edx
    xsetbv
    mov     eax, PAYLOAD
    call    rax
    mov     al, RETURNED
stop:
    mov     [STATUS], al
    xchg    bx, bx                      // hands control to the debugger
    jmp     stop

    .p2align 3
handlers:
    .set    number, 0
    .rept   32
    mov     al, number
    jmp     stop
    .p2align 3
    .set    number, number + 1
    .endr

idt:
    .set    number, 0
    .rept   32
    .word   handlers - rom + 8 * number, 24, 0x8e00, ROM >> 16, 0, 0, 0, 0
    .set    number, number + 1
    .endr
idt_pointer:
    .word   idt_pointer - idt - 1
    .quad   AT(idt)

gdt:                                    // none, 32-bit code, data, 64-bit code
    .quad   0, 0x00cf9b000000ffff, 0x00cf93000000ffff, 0x00af9b000000ffff
gdt_pointer:
    .word   gdt_pointer - gdt - 1
    .long   AT(gdt)

    .org    0xfff0                      // where the processor starts
    .byte   0xea
    .word   0, ROM >> 4
    .org    0x10000
