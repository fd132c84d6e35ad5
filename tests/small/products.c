/* Opens the small driver's products to ctypes. SPDX-License-Identifier: MIT */
#include "mldsa_small_challenge.h"

static const scheme *scheme_of(int set) {
    return set == 44 ? asmloom_scheme_44() : set == 65 ? asmloom_scheme_65() : asmloom_scheme_87();
}

void times_secret(int16_t *out, const challenge *c, const uint8_t *packed, int set) {
    scratch memory;
    memset(&memory, 0xa5, sizeof memory);
    scheme_of(set)->multiply_secret(scheme_of(set), &memory, c, packed);
    memcpy(out, &memory.narrow.cs, sizeof memory.narrow.cs);
}

void times_t0(int32_t *out, const challenge *c, const uint8_t *packed) {
    const packed_poly t0 = {packed, D, 1 << (D - 1), 1};
    scratch memory;
    memset(&memory, 0xa5, sizeof memory);
    memset(memory.wide.c, 0, sizeof(poly));
    asmloom_add_product(&memory, c, &t0);
    memcpy(out, memory.wide.c, sizeof(poly));
}

#ifdef ASMLOOM_CUSTOM_MULTIPLY
void (*coprocessor)(uint8_t *product, const uint8_t *a, const uint8_t *b, size_t len);

void asmloom_multiply_integers(uint8_t *product, const uint8_t *a, const uint8_t *b, size_t len) {
    coprocessor(product, a, b, len);
}
#endif
