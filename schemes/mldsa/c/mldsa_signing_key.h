/* A secret key made ready for signing, from its packed or its expanded form. */
#ifndef ASMLOOM_MLDSA_SIGNING_KEY_H
#define ASMLOOM_MLDSA_SIGNING_KEY_H

#include "mldsa_challenge.h"
#include "mldsa_expand.h"

typedef struct {
    const uint8_t *header; /* rho | K | tr, as in a packed key */
    matrix a;
    const uint8_t *secrets;   /* the groups of s1, then those of s2 */
    const uint8_t *packed_t0; /* null if each row of A ends with t0's transform */
} signing_key;

static inline size_t s1_bytes(const scheme *s) {
    return (unsigned)(s->l + s->cs.fields - 1) / (unsigned)s->cs.fields * s->cs.group_bytes;
}

/* Starts sampling A into `rows`, and prepares s1 and s2 in `secrets`. */
OWN_FRAME int asmloom_open_packed_key(signing_key *key, keccak_queue *queue, const scheme *s,
                                      const uint8_t *sk, poly *rows, size_t stride, void *secrets);
INTERNAL int asmloom_open_expanded_key(signing_key *key, const scheme *s, const void *expanded);

OWN_FRAME int asmloom_expand_signing_key(const scheme *s, keccak_queue *queue, void *expanded,
                                         size_t size, const uint8_t *sk);

#endif
