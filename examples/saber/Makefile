ASMLOOM ?= asmloom

run: kernels.toml main.c
	$(ASMLOOM) export kernels.toml -o build/kernels
	arm-none-eabi-gcc -mcpu=cortex-m3 -O2 $(CFLAGS) -Ibuild/kernels main.c build/kernels/*.S \
	    ../bare-metal/startup.c -T ../bare-metal/mps2.ld -nostartfiles --specs=rdimon.specs \
	    -Wl,--gc-sections,-z,noexecstack -o build/firmware.elf
	qemu-system-arm -M mps2-an385 -display none -monitor none -serial none -nic none \
	    -semihosting-config enable=on,target=native -kernel build/firmware.elf
