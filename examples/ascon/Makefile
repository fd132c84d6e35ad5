# make ISA=neon CC="aarch64-linux-gnu-gcc -static" RUN=qemu-aarch64
ASMLOOM ?= asmloom
ISA ?= avx2
WAYS_avx2 = 4
WAYS_avx512 = 8
WAYS_neon = 2
WAYS_armv7m = 0

run: ascon.toml $(ISA).toml main.c
	$(ASMLOOM) export $(ISA).toml -o build/$(ISA)
	$(CC) $(CFLAGS) -DWAYS=$(WAYS_$(ISA)) -Ibuild/$(ISA) main.c build/$(ISA)/*.S $(LDFLAGS) -o build/main
	$(RUN) build/main
