#include "mldsa_signing_key.h"

#include "mldsa_leakage.h"

/* An expanded key is k rows of A | t0, the header, then s1 and s2. */
static size_t header_offset(const scheme *s) {
    return s->k * (s->l + 1) * sizeof(poly);
}

/* Nonzero if a coefficient is out of range, which would break the bound on c*s. */
static uint32_t prepare_secrets(const scheme *s, uint8_t *groups, const uint8_t *packed,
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

int asmloom_open_packed_key(signing_key *key, keccak_queue *queue, const scheme *s,
                            const uint8_t *sk, poly *rows, size_t stride, void *secrets) {
    const uint8_t *s1 = sk + SK_S1, *s2 = s1 + s->l * s->eta_bytes;
    ASMLOOM_ALIGNED poly scratch;

    key->header = sk;
    key->secrets = secrets;
    key->packed_t0 = sk + sk_t0(s);
    asmloom_matrix_start(&key->a, queue, s, sk, rows, stride, s->k);

    uint32_t malformed = prepare_secrets(s, secrets, s1, s->l, &scratch);
    malformed |= prepare_secrets(s, (uint8_t *)secrets + s1_bytes(s), s2, s->k, &scratch);
    asmloom_wipe(&scratch, sizeof scratch);
    return is_malformed(malformed) ? ASMLOOM_ERROR_SECRET_KEY : 0;
}

int asmloom_open_expanded_key(signing_key *key, const scheme *s, const void *expanded) {
    key->header = (const uint8_t *)expanded + header_offset(s);
    key->secrets = key->header + SK_S1;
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
    asmloom_queue_init(queue, s->keccak);
    const int error = asmloom_open_packed_key(&key, queue, s, sk, rows, s->l + 1, header + SK_S1);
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
