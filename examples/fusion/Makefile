# make ISA=neon CC="aarch64-linux-gnu-gcc -static" RUN=qemu-aarch64
ASMLOOM ?= asmloom
ISA ?= avx2

run: $(ISA).toml kernels.toml main.c
	$(ASMLOOM) export $(ISA).toml -o build/$(ISA)
	$(CC) $(CFLAGS) -Ibuild/$(ISA) main.c build/$(ISA)/*.S $(LDFLAGS) -o build/main
	$(RUN) build/main
