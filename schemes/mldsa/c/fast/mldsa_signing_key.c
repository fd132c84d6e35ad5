#include "mldsa_signing_key.h"

#include "mldsa_leakage.h"

/* An expanded key is k rows of A | t0, the header, then s2 and s1. */
static size_t header_offset(const scheme *s) {
    return s->k * (s->l + 1) * sizeof(poly);
}

uint32_t asmloom_prepare_secrets(const scheme *s, uint8_t *groups, const uint8_t *packed,
                                 size_t count, poly *scratch) {
    uint32_t malformed = 0;

    for (size_t i = 0, field = 0; i < count; i++, packed += s->eta_bytes) {
        if (s->cs.kernel) {
            malformed |= s->unpack_eta(scratch->c, packed);
            asmloom_prepare_operand(groups, &s->cs, field, scratch);
        } else {
            poly *transform = (poly *)(void *)groups;
            malformed |= s->unpack_eta(transform->c, packed);
            s->ntt_small(transform->c);
        }
        if (++field == s->cs.fields) {
            field = 0;
            groups += s->cs.group_bytes;
        }
    }
    return malformed;
}

/* Prepares the groups that there is room for, and only checks the rest. Nonzero if malformed. */
static inline uint32_t open_vector(const signing_key *key, const scheme *s, uint8_t *secrets,
                                   secret_vector vector, poly *scratch) {
    if (!PREPARES_ON_DEMAND) {
        return asmloom_prepare_secrets(s, secrets + vector.offset, vector.packed, vector.count,
                                       scratch);
    }
    uint32_t malformed = 0;
    size_t i = 0;

    for (size_t at = vector.offset; i < vector.count && holds_group(key, s, at);
         at += s->cs.group_bytes) {
        const size_t count = MIN(s->cs.fields, vector.count - i);
        malformed |= asmloom_prepare_secrets(s, secrets + at, vector.packed + i * s->eta_bytes,
                                             count, scratch);
        i += count;
    }
    for (; i < vector.count; i++) {
        malformed |= s->unpack_eta(scratch->c, vector.packed + i * s->eta_bytes);
    }
    return malformed;
}

int asmloom_open_packed_key(signing_key *key, keccak_queue *queue, const scheme *s,
                            const uint8_t *sk, poly *rows, size_t stride, void *secrets,
                            size_t secrets_bytes) {
    ASMLOOM_ALIGNED poly scratch;

    key->header = sk;
    key->secrets = secrets;
    key->secrets_bytes = secrets_bytes;
    key->packed_t0 = sk + sk_t0(s);
    asmloom_matrix_start(&key->a, queue, s, sk, rows, stride, s->k);

    uint32_t malformed = open_vector(key, s, secrets, vector_s2(key, s), &scratch);
    malformed |= open_vector(key, s, secrets, vector_s1(key, s), &scratch);
    asmloom_wipe(&scratch, sizeof scratch);
    return is_malformed(malformed) ? ASMLOOM_ERROR_SECRET_KEY : 0;
}

int asmloom_open_expanded_key(signing_key *key, const scheme *s, const void *expanded) {
    key->header = (const uint8_t *)expanded + header_offset(s);
    key->secrets = key->header + SK_S1;
    key->secrets_bytes = SIZE_MAX;
    key->packed_t0 = NULL;
    asmloom_matrix_wrap(&key->a, s, expanded);
    return is_blank(expanded) ? ASMLOOM_ERROR_SECRET_KEY : 0;
}

int asmloom_expand_signing_key(const scheme *s, keccak_queue *queue, void *expanded, size_t size,
                               const uint8_t *sk) {
    uint8_t *header = (uint8_t *)expanded + header_offset(s);
    poly *rows = expanded;
    signing_key key;

    memset(header, 0, size - header_offset(s));
    asmloom_queue_init(queue);
    const int error =
        asmloom_open_packed_key(&key, queue, s, sk, rows, s->l + 1, header + SK_S1, SIZE_MAX);
    if (error) {
        asmloom_wipe(expanded, size);
        return error;
    }
    memcpy(header, sk, SK_S1);
    asmloom_matrix_row(&key.a, queue, s->k - 1);
    for (size_t i = 0; i < s->k; i++) {
        poly *t0 = rows + i * (s->l + 1) + s->l;
        s->unpack_t0(t0->c, key.packed_t0 + i * T0_BYTES);
        s->ntt(t0->c);
    }
    return 0;
}
