#include "runtime_random.h"

#ifndef ASMLOOM_VERIFY_ONLY

#if defined(_WIN32) && !defined(ASMLOOM_CUSTOM_RANDOM)

/* RtlGenRandom, from advapi32. */
unsigned char __stdcall SystemFunction036(void *buffer, unsigned long len);

int asmloom_draw_random(uint8_t *out, size_t len) {
    return !SystemFunction036(out, (unsigned long)len);
}

#elif (defined(__unix__) || defined(__APPLE__)) && !defined(ASMLOOM_CUSTOM_RANDOM)

/* Declared here because headers hide it under -std=c99. */
int getentropy(void *buffer, size_t len);

int asmloom_draw_random(uint8_t *out, size_t len) {
    return getentropy(out, len) != 0;
}

#else

/* On request, and where there is no operating system to ask. */
int asmloom_randombytes(uint8_t *out, size_t len);

int asmloom_draw_random(uint8_t *out, size_t len) {
    return asmloom_randombytes(out, len) != 0;
}

#endif

#endif
