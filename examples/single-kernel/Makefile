ASMLOOM ?= asmloom

run: kernel.toml main.c
	$(ASMLOOM) export kernel.toml --prefix my_ -o build/kernel
	$(CC) $(CFLAGS) -Ibuild/kernel main.c build/kernel/falcon_ntt.S -o build/main
	$(RUN) build/main
