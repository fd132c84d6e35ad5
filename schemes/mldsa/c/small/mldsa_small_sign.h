/* ML-DSA.Sign_internal, holding only w. */
#ifndef ASMLOOM_MLDSA_SMALL_SIGN_H
#define ASMLOOM_MLDSA_SMALL_SIGN_H

#include "mldsa_small_challenge.h"
#include "mldsa_small_matrix.h"

typedef struct {
    scratch memory;
    uint8_t mu[HASH_BYTES], mask_seed[HASH_BYTES];
    const scheme *s;
    const uint8_t *sk;
    matrix_row *w; /* k */
} signer;

/* The caller fills in s, sk and w, and wipes the signer and w afterwards. Of a rejected
 * attempt only c~ passes through sig, which is zeroed after an error. */
OWN_FRAME int asmloom_sign(signer *state, uint8_t *sig, const message *m, const uint8_t *rnd);

/* Nonzero if a coefficient of s1 or s2 is out of range, which would break the bound on c*s. */
OWN_FRAME uint32_t asmloom_secrets_malformed(const scheme *s, poly *memory, const uint8_t *sk);

#endif
