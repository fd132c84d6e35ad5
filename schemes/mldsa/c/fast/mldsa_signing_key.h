/* A secret key made ready for signing, from its packed or its expanded form. */
#ifndef ASMLOOM_MLDSA_SIGNING_KEY_H
#define ASMLOOM_MLDSA_SIGNING_KEY_H

#include "mldsa_challenge.h"
#include "mldsa_expand.h"

typedef struct {
    const uint8_t *header; /* rho | K | tr, as in a packed key */
    matrix a;
    /* The groups of s2 and then of s1, in the order of their use, as far as there is room. */
    const uint8_t *secrets;
    size_t secrets_bytes;
    const uint8_t *packed_t0; /* null if each row of A ends with t0's transform */
} signing_key;

/* s1 or s2. */
typedef struct {
    const uint8_t *packed; /* meaningless in an expanded key, which holds every group */
    size_t count;
    size_t offset; /* of its first group, in `secrets` */
} secret_vector;

static inline secret_vector vector_s2(const signing_key *key, const scheme *s) {
    return (secret_vector){.packed = key->header + SK_S1 + s->l * s->eta_bytes, .count = s->k};
}

static inline secret_vector vector_s1(const signing_key *key, const scheme *s) {
    const size_t groups = (unsigned)(s->k + s->cs.fields - 1) / (unsigned)s->cs.fields;
    return (secret_vector){
        .packed = key->header + SK_S1, .count = s->l, .offset = groups * s->cs.group_bytes};
}

/* Vector lanes take stack, and then not every group fits: see mldsa_memory.h. One that does not is
 * prepared at each use, in a polynomial of scratch. */
#define PREPARES_ON_DEMAND (MAX_WAYS > 0 && MAX_CS_GROUP_BYTES <= sizeof(poly))

/* Whether the group at this offset was prepared when the key was opened. */
static inline int holds_group(const signing_key *key, const scheme *s, size_t offset) {
    return !PREPARES_ON_DEMAND || offset + s->cs.group_bytes <= key->secrets_bytes;
}

/* Prepares `count` packed polynomials, as groups.
 * Nonzero if a coefficient is out of range, which would break the bound on c*s. */
INTERNAL uint32_t asmloom_prepare_secrets(const scheme *s, uint8_t *groups, const uint8_t *packed,
                                          size_t count, poly *scratch);

/* Starts sampling A into `rows`, checks s1 and s2, and prepares what fits of them in `secrets`. */
OWN_FRAME int asmloom_open_packed_key(signing_key *key, keccak_queue *queue, const scheme *s,
                                      const uint8_t *sk, poly *rows, size_t stride, void *secrets,
                                      size_t secrets_bytes);
INTERNAL int asmloom_open_expanded_key(signing_key *key, const scheme *s, const void *expanded);

OWN_FRAME int asmloom_expand_signing_key(const scheme *s, keccak_queue *queue, void *expanded,
                                         size_t size, const uint8_t *sk);

#endif
