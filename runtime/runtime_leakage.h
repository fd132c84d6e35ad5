/* What may leak. A value that depends on a secret reaches a branch or an address only through one
 * of these macros, under a name that docs/security.md lists. They add no instruction. */
#ifndef ASMLOOM_RUNTIME_LEAKAGE_H
#define ASMLOOM_RUNTIME_LEAKAGE_H

#include "runtime_bits.h"

#ifdef ASMLOOM_CHECK_LEAKAGE

/* A checker defines this, and stops treating the memory as secret. */
void asmloom_declassify(const char *reason, void *memory, size_t len);

static inline uint32_t revealed(const char *reason, uint32_t value) {
    asmloom_declassify(reason, &value, sizeof value);
    return value;
}

#define DECLASSIFY(reason, memory, len) asmloom_declassify(#reason, memory, len)
#define REVEALED(reason, value) revealed(#reason, value)

#else

#define DECLASSIFY(reason, memory, len) ((void)0)
/* Opaque, or a compiler could turn a branch on `a | b` into one on each. */
#define REVEALED(reason, value) opaque(value)

#endif

#endif
