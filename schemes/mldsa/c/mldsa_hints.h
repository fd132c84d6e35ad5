/* Hints as one bit for each coefficient, and as a signature encodes them. */
#ifndef ASMLOOM_MLDSA_HINTS_H
#define ASMLOOM_MLDSA_HINTS_H

#include "mldsa_scheme.h"

/* 1 if there are more than omega. In constant time: a rejected attempt's hints are secret. */
INTERNAL uint32_t asmloom_too_many_hints(const scheme *s, const uint8_t *bits);
/* HintBitPack, for at most omega hints. */
INTERNAL void asmloom_pack_hints(const scheme *s, uint8_t *packed, const uint8_t *bits);
/* HintBitUnpack. Nonzero unless the encoding is the one valid for its hints. */
INTERNAL int asmloom_unpack_hints(const scheme *s, uint8_t *bits, const uint8_t *packed);

#endif
