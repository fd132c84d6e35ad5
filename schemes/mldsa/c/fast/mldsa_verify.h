/* ML-DSA.Verify_internal. Everything here is public. */
#ifndef ASMLOOM_MLDSA_VERIFY_H
#define ASMLOOM_MLDSA_VERIFY_H

#include "mldsa_expand.h"
#include "mldsa_message.h"

/* The caller lends memory: z and c, a row of w, and for a packed key the rows of A | t1. */
#define VERIFY_EXPANDED_POLYS(l) ((l) + 2)
#define VERIFY_POLYS(l) (VERIFY_EXPANDED_POLYS(l) + (STREAMED_VERIFY ? 0 : ROWS_HELD * ((l) + 1)))

INTERNAL int asmloom_verify(const scheme *s, poly *memory, const uint8_t *sig, size_t sig_len,
                            const message *m, const uint8_t *pk);
INTERNAL int asmloom_verify_expanded(const scheme *s, poly *memory, const uint8_t *sig,
                                     size_t sig_len, const message *m, const void *expanded);
INTERNAL void asmloom_expand_verifying_key(const scheme *s, void *expanded, size_t size,
                                           const uint8_t *pk);

#endif
