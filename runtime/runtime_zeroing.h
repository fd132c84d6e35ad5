/* For GCC and Clang: empty statements, each of which must find a zero in its register. */
#ifndef ASMLOOM_RUNTIME_ZEROING_H
#define ASMLOOM_RUNTIME_ZEROING_H

#include <stdint.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are string literals */
#define ZERO(name, kind)                                                                           \
    {                                                                                              \
        register uint64_t zero __asm__(name) = 0;                                                  \
        __asm__ volatile("" : : kind(zero));                                                       \
    }
#define ZERO_2(stem, a, b, kind) ZERO(stem #a, kind) ZERO(stem #b, kind)
#define ZERO_6(stem, kind)                                                                         \
    ZERO_2(stem, 0, 1, kind) ZERO_2(stem, 2, 3, kind) ZERO_2(stem, 4, 5, kind)
#define ZERO_10(stem, kind) ZERO_6(stem, kind) ZERO_2(stem, 6, 7, kind) ZERO_2(stem, 8, 9, kind)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
