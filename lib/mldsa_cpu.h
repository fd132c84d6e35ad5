/* What this processor and its operating system support, for targets that choose at run time. */
#ifndef ASMLOOM_MLDSA_CPU_H
#define ASMLOOM_MLDSA_CPU_H

/* Named as in the `features` and `prefers` of a core's model. */
enum {
    CPU_DETECTED = 1 << 0,
    CPU_AMD = 1 << 1,
    CPU_POPCNT = 1 << 2,
    CPU_BMI1 = 1 << 3,
    CPU_BMI2 = 1 << 4,
    CPU_AVX2 = 1 << 5
};

#if defined(__x86_64__)
#include <cpuid.h>

static unsigned saved_state(void) {
    unsigned low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

static unsigned detect_features(void) {
    const unsigned xmm_and_ymm = 0x6;
    unsigned a, b, c, d, features = CPU_DETECTED;

    if (!__get_cpuid(0, &a, &b, &c, &d) || a < 7) {
        return features;
    }
    features |= b == signature_AMD_ebx ? CPU_AMD : 0;
    __cpuid(1, a, b, c, d);
    features |= c & bit_POPCNT ? CPU_POPCNT : 0;
    const unsigned saved = c & bit_OSXSAVE && c & bit_AVX ? saved_state() : 0;
    __cpuid_count(7, 0, a, b, c, d);
    features |= b & bit_BMI ? CPU_BMI1 : 0;
    features |= b & bit_BMI2 ? CPU_BMI2 : 0;
    features |= b & bit_AVX2 && (saved & xmm_and_ymm) == xmm_and_ymm ? CPU_AVX2 : 0;
    return features;
}
#endif

/* Threads that race through their first calls all store the same value. */
static inline int cpu_has(unsigned wanted) {
    static unsigned known;
    unsigned features = __atomic_load_n(&known, __ATOMIC_RELAXED);

    if (!features) {
        features = detect_features();
        __atomic_store_n(&known, features, __ATOMIC_RELAXED);
    }
    return (features & wanted) == wanted;
}

#endif
