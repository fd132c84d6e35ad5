/* AN385, AN386 and AN500 each have 4 MiB for code at 0, and 4 MiB of RAM. */
SECTIONS {
    .text 0 : { KEEP(*(.vectors)) *(.text*) *(.rodata*) }
    .data 0x20000000 : { *(.data*) }
    .bss : { *(.bss*) }
    stack_top = 0x20400000;
}
