// void scale(int16_t out[256], const int16_t in[256], int16_t factor, int16_t twisted)
// Multiplies by a constant mod 3329, by Barrett's method, in the order that one would think of it.

#define Q 3329

factor  .req v0
twisted .req v1
modulus .req v2

.macro multiply offset
        ldr      q3, [x1, #\offset]
        sqrdmulh v4.8h, v3.8h, twisted.8h
        mul      v3.8h, v3.8h, factor.8h
        mls      v3.8h, v4.8h, modulus.8h
        str      q3, [x0, #\offset]
.endm

        .text
        .globl scale
        .type scale, %function
scale:
        dup      factor.8h, w2
        dup      twisted.8h, w3
        mov      w2, #Q
        dup      modulus.8h, w2
        mov      x2, #16
1:      multiply 0
        multiply 0x10
        add      x0, x0, #32
        add      x1, x1, #32
        subs     x2, x2, #1
        b.ne     1b
        ret
        .size scale, . - scale

        .section .note.GNU-stack, "", %progbits
