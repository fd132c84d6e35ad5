MEMORY {
    flash (rx) : ORIGIN = 0x00000000, LENGTH = 4M
    ram (rw) : ORIGIN = 0x20000000, LENGTH = 4M
}

ENTRY(reset)

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > flash
    .ARM.exidx : { *(.ARM.exidx*) } > flash
    .data : ALIGN(8) { data_start = .; *(.data*) data_end = .; } > ram AT > flash
    data_in_flash = LOADADDR(.data);
    .bss : { bss_start = .; *(.bss*) *(COMMON) bss_end = .; } > ram
    end = ALIGN(8);
    stack_top = ORIGIN(ram) + LENGTH(ram);
}
