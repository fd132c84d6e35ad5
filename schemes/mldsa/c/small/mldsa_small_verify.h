/* ML-DSA.Verify_internal, a row at a time. Everything here is public. */
#ifndef ASMLOOM_MLDSA_SMALL_VERIFY_H
#define ASMLOOM_MLDSA_SMALL_VERIFY_H

#include "mldsa_message.h"

INTERNAL int asmloom_verify(const scheme *s, const uint8_t *sig, const message *m,
                            const uint8_t *pk);

#endif
