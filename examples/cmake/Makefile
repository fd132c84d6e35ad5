# Installs the library into build/, so that CMake has one to find. TARGET is by default this machine's.
ASMLOOM ?= asmloom

run:
	$(ASMLOOM) export $(TARGET) -o build/export
	$(MAKE) -C build/export install PREFIX="$(CURDIR)/build/installed"
	cmake -S . -B build/cmake -DCMAKE_PREFIX_PATH="$(CURDIR)/build/installed"
	cmake --build build/cmake
	build/cmake/signer
