/* ML-DSA.Sign_internal. */
#ifndef ASMLOOM_MLDSA_SIGN_H
#define ASMLOOM_MLDSA_SIGN_H

#include "mldsa_message.h"
#include "mldsa_signing_key.h"

/* Memory that the caller lends, and wipes afterwards. */
typedef struct {
    poly *y;               /* l; once w is known, scratch */
    poly *w;               /* k */
    small_poly *cs1, *cs2; /* l and k, rounded up to whole groups */
    packed_mask *masks;    /* MASK_SLOTS */
    uint8_t *w1, *hints;
    t_products *ct0;
    keccak_queue *queue;
} sign_memory;

/* Returns 0 and writes the signature, or returns an error and writes nothing. */
OWN_FRAME int asmloom_sign(const scheme *s, const sign_memory *memory, uint8_t *sig,
                           const message *m, const uint8_t *rnd, signing_key *key);

#endif
