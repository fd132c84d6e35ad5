// void ntt16(int32_t a[16], const int32_t twiddles[32])
//
// A 16-point negacyclic NTT mod 8380417 that asmloom did not generate. The caller passes the
// twiddles, eight for each layer and times 2^32, and the outputs stay where the shuffles left them.

// (ymm0, ymm1) = (a + w b, a - w b), by Montgomery multiplication on even and odd lanes
.macro butterflies a, b, layer
    vmovdqu    32*\layer(%rsi), %ymm4
    vmovshdup  %ymm4, %ymm5
    vmovshdup  \b, %ymm6
    vpmuldq    \b, %ymm4, %ymm4
    vpmuldq    %ymm6, %ymm5, %ymm5
    vpmuldq    %ymm15, %ymm4, %ymm6
    vpmuldq    %ymm15, %ymm5, %ymm7
    vpmuldq    %ymm14, %ymm6, %ymm6
    vpmuldq    %ymm14, %ymm7, %ymm7
    vpsubq     %ymm6, %ymm4, %ymm4
    vpsubq     %ymm7, %ymm5, %ymm5
    vmovshdup  %ymm4, %ymm4
    vpblendd   $0xaa, %ymm5, %ymm4, %ymm4
    vpsubd     %ymm4, \a, %ymm1
    vpaddd     %ymm4, \a, %ymm0
.endm

    .text
    .globl ntt16
ntt16:
    vpbroadcastd modulus(%rip), %ymm14
    vpbroadcastd inverse(%rip), %ymm15
    vmovdqa    (%rdi), %ymm2
    vmovdqa    32(%rdi), %ymm3
    butterflies %ymm2, %ymm3, 0
    vperm2i128 $0x20, %ymm1, %ymm0, %ymm2
    vperm2i128 $0x31, %ymm1, %ymm0, %ymm3
    butterflies %ymm2, %ymm3, 1
    vpunpcklqdq %ymm1, %ymm0, %ymm2
    vpunpckhqdq %ymm1, %ymm0, %ymm3
    butterflies %ymm2, %ymm3, 2
    vshufps    $0x88, %ymm1, %ymm0, %ymm2
    vshufps    $0xdd, %ymm1, %ymm0, %ymm3
    butterflies %ymm2, %ymm3, 3
    vmovdqa    %ymm0, (%rdi)
    vmovdqa    %ymm1, 32(%rdi)
    vzeroupper
    ret

    .section .rodata
    .balign 4
modulus: .long 8380417
inverse: .long 58728449  // 1 / modulus mod 2^32

    .section .note.GNU-stack, "", @progbits
