/* A flat image at the address that verify/x86/boot.S calls. */
OUTPUT_FORMAT(binary)
SECTIONS {
    .image 0x200000 : { *(.start) *(.text*) *(.rodata*) *(.data*) *(.bss*) *(COMMON) }
    /DISCARD/ : { *(.note*) *(.eh_frame*) *(.comment) }
}
