#include "mldsa_common.h"

#if defined(ASMLOOM_CUSTOM_RANDOM)

static int fails(uint8_t *out, size_t len) {
    return asmloom_randombytes(out, len) != 0;
}

#elif defined(_WIN32)

/* RtlGenRandom, from advapi32. */
unsigned char __stdcall SystemFunction036(void *buffer, unsigned long len);

static int fails(uint8_t *out, size_t len) {
    return !SystemFunction036(out, (unsigned long)len);
}

#elif defined(__unix__) || defined(__APPLE__)

/* Declared here because headers hide it under -std=c99. */
int getentropy(void *buffer, size_t len);

static int fails(uint8_t *out, size_t len) {
    return getentropy(out, len) != 0;
}

#else
#error "No system random source: build with -DASMLOOM_CUSTOM_RANDOM and define asmloom_randombytes"
#endif

int asmloom_draw_seed(uint8_t seed[SEED_BYTES]) {
    return fails(seed, SEED_BYTES) ? ASMLOOM_ERROR_RANDOM : 0;
}
