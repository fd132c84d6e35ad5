# For a Cortex-M3: make TARGET=cortex-m3 CPU=cortex-m3 BOARD=mps2-an385
ASMLOOM ?= asmloom
TARGET ?= cortex-m4
CPU ?= cortex-m4
BOARD ?= mps2-an386

run: main.c startup.c mps2.ld
	$(ASMLOOM) export $(TARGET) -o build/mldsa
	arm-none-eabi-gcc -mcpu=$(CPU) -Os -ffunction-sections -fdata-sections $(CFLAGS) -Ibuild/mldsa \
	    main.c startup.c build/mldsa/*.[cS] \
	    -T mps2.ld -nostartfiles --specs=rdimon.specs -Wl,--gc-sections,-z,noexecstack -o build/firmware.elf
	qemu-system-arm -M $(BOARD) -display none -monitor none -serial none -nic none \
	    -semihosting-config enable=on,target=native -kernel build/firmware.elf
