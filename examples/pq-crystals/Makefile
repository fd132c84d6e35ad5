# TARGET is by default this machine's.
ASMLOOM ?= asmloom

run: main.c
	$(ASMLOOM) build $(TARGET) --api pqcrystals -o build/lib
	$(CC) $(CFLAGS) -Ibuild/lib main.c -Lbuild/lib -lpqcrystals_dilithium3_ref -o build/main
	LD_LIBRARY_PATH=build/lib build/main
