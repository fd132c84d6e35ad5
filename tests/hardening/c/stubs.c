/* For a program in an emulator, which steps in at these. SPDX-License-Identifier: MIT */
#include <stddef.h>
#include <stdint.h>

void asmloom_declassify(const char *reason, void *memory, size_t len) {
    (void)reason, (void)memory, (void)len;
}

int asmloom_randombytes(uint8_t *out, size_t len) {
    (void)out, (void)len;
    return 1;
}
