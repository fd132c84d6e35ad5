/* Hints as one bit for each coefficient, and as a signature encodes them. */
#ifndef ASMLOOM_MLDSA_HINTS_H
#define ASMLOOM_MLDSA_HINTS_H

#include "mldsa_scheme.h"

/* In constant time: the hints of a rejected attempt are secret. */
INTERNAL size_t asmloom_count_hints(const scheme *s, const uint8_t *bits);
/* HintBitPack, for at most omega hints. */
INTERNAL void asmloom_pack_hints(const scheme *s, uint8_t *packed, const uint8_t *bits);
/* HintBitUnpack. Nonzero unless the encoding is the one valid for its hints. */
INTERNAL int asmloom_unpack_hints(const scheme *s, uint8_t *bits, const uint8_t *packed);

#endif
