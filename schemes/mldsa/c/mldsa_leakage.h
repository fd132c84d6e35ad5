/* What may leak. A value that depends on a secret reaches a branch or an address only through one
 * of these macros, under a name that docs/security.md lists. They add no instruction. */
#ifndef ASMLOOM_MLDSA_LEAKAGE_H
#define ASMLOOM_MLDSA_LEAKAGE_H

#include "mldsa_backend.h"
#include "mldsa_bits.h"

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

/* Which polynomial fails, and which bound, depends on the mask and not on the key; which
 * coefficient fails stays secret. The strict policy finishes every attempt. */
static inline int ends_early(uint32_t failed) {
    return !STRICT_LEAKAGE && REVEALED(failed_check, failed);
}

/* The number of attempts shows in the running time, and its distribution is the same for all keys
 * but for the rare failures of the hints. */
static inline int is_rejected(uint32_t failed) {
    return REVEALED(rejection, failed != 0) != 0;
}

/* The caller is told, and every valid key gives the same answer. */
static inline int is_malformed(uint32_t faults) {
    return REVEALED(malformed_key, faults != 0) != 0;
}

#endif
