/* What this processor and its operating system support. */
#ifndef ASMLOOM_RUNTIME_CPU_H
#define ASMLOOM_RUNTIME_CPU_H

#include "runtime_common.h"

/* Named as in the `features` and `prefers` of a core's model. */
enum {
    CPU_DETECTED = 1 << 0,
    CPU_AMD = 1 << 1,
    CPU_POPCNT = 1 << 2,
    CPU_BMI1 = 1 << 3,
    CPU_BMI2 = 1 << 4,
    CPU_AVX2 = 1 << 5,
    CPU_SHA3 = 1 << 6,
    CPU_IN_ORDER = 1 << 7,
    CPU_AVX512F = 1 << 8,
    CPU_AVX512BW = 1 << 9,
    CPU_AVX512DQ = 1 << 10,
    CPU_AVX512VL = 1 << 11,
    CPU_AVX512VBMI = 1 << 12,
    CPU_AVX512IFMA = 1 << 13
};

/* Whether it has all of these. The first call detects them, once for every table of kernels. */
INTERNAL int asmloom_cpu_has(unsigned wanted);

#endif
