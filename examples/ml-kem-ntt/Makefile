# make                on a Cortex-M4, in QEMU
# make ISA=avx2       or avx512, on this machine
# make ISA=neon CC="aarch64-linux-gnu-gcc -static" RUN=qemu-aarch64
ASMLOOM ?= asmloom

run: $(if $(ISA),program,firmware)

program: $(ISA).toml vectors.toml main.c
	$(ASMLOOM) export $(ISA).toml -o build/$(ISA)
	$(CC) -O2 $(CFLAGS) -Ibuild/$(ISA) main.c build/$(ISA)/*.S $(LDFLAGS) -o build/main
	$(RUN) build/main

firmware: kernels.toml main.c
	$(ASMLOOM) export kernels.toml -o build/kernels
	arm-none-eabi-gcc -mcpu=cortex-m4 -O2 $(CFLAGS) -Ibuild/kernels main.c build/kernels/*.S \
	    ../bare-metal/startup.c -T ../bare-metal/mps2.ld -nostartfiles --specs=rdimon.specs \
	    -Wl,--gc-sections,-z,noexecstack -o build/firmware.elf
	qemu-system-arm -M mps2-an386 -display none -monitor none -serial none -nic none \
	    -semihosting-config enable=on,target=native -kernel build/firmware.elf
