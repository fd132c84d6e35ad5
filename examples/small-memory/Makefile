# For a Cortex-M3: make TARGET=cortex-m3-small CPU=cortex-m3 BOARD=mps2-an385
ASMLOOM ?= asmloom
TARGET ?= cortex-m4-small
CPU ?= cortex-m4
BOARD ?= mps2-an386
BOARD_FILES ?= ../bare-metal

run: main.c
	$(ASMLOOM) export $(TARGET) -o build/mldsa
	arm-none-eabi-gcc -mcpu=$(CPU) -O2 -ffunction-sections -fdata-sections $(CFLAGS) -Ibuild/mldsa \
	    main.c $(BOARD_FILES)/startup.c build/mldsa/*.[cS] -T $(BOARD_FILES)/mps2.ld \
	    -nostartfiles --specs=rdimon.specs -Wl,--gc-sections,-z,noexecstack -o build/firmware.elf
	qemu-system-arm -M $(BOARD) -display none -monitor none -serial none -nic none \
	    -semihosting-config enable=on,target=native -kernel build/firmware.elf
