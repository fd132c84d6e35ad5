#include "mldsa_verify.h"

#include "mldsa_challenge.h"
#include "mldsa_hints.h"

#define MAX_K 8
#define MAX_W1_BYTES (6 * N / 8)

typedef struct {
    keccak_queue queue;
    matrix a;
    const uint8_t *packed_t1; /* null if each row of A ends with t1's transform */
    poly *z;                  /* then c, then a row of w */
    uint8_t hints[MAX_K * HINT_BYTES];
} verifier;

/* An expanded key is k rows of A | t1, then tr. */
static size_t tr_offset(const scheme *s) {
    return s->k * (s->l + 1) * sizeof(poly);
}

static void hash_pk(const scheme *s, keccak_queue *queue, uint8_t *tr, const uint8_t *pk) {
    sponge hash;
    shake256_init(&hash);
    asmloom_sponge_absorb(&hash, queue, pk, pk_bytes(s));
    asmloom_sponge_finish(&hash, queue, tr, TR_BYTES);
}

static void transform_t1(const scheme *s, const matrix *a, const uint8_t *packed_t1, size_t row) {
    poly *t1 = a->storage + (unsigned)row % (unsigned)a->held * a->stride + s->l;
    s->unpack_t1(t1->c, packed_t1 + row * T1_BYTES);
    s->public_ntt(t1->c);
}

/* Everything that can be refused without hashing. */
static int decode(const scheme *s, verifier *state, const uint8_t *sig, size_t sig_len,
                  const message *m) {
    if (m->error || sig_len != sig_bytes(s)) {
        return m->error ? m->error : ASMLOOM_ERROR_LENGTH;
    }
    if (asmloom_unpack_hints(s, state->hints, sig + sig_hints(s))) {
        return ASMLOOM_ERROR_SIGNATURE;
    }
    for (size_t j = 0; j < s->l; j++) {
        if (s->unpack_z(state->z[j].c, sig + s->c_tilde_bytes + j * s->z_bytes)) {
            return ASMLOOM_ERROR_SIGNATURE;
        }
        s->public_ntt(state->z[j].c);
    }
    asmloom_queue_init(&state->queue);
    return 0;
}

/* The same sum in two polynomials, for which c is transformed afresh in each row. */
static void stream_row(const scheme *s, verifier *state, const challenge *c, size_t row, poly *w) {
    job_stream *jobs = &state->a.jobs;
    poly *factor = state->z + s->l;

    asmloom_challenge_poly(w, c, s, -(1 << D));
    s->public_ntt(w->c);
    s->unpack_t1(factor->c, state->packed_t1 + row * T1_BYTES);
    s->public_ntt(factor->c);
    s->multiply_in_place(w->c, factor->c);
    jobs->grid = (job_grid){.first = (uint8_t *)factor, .columns = s->l};
    for (size_t j = 0; j < s->l; j++) {
        jobs->limit = jobs->started + 1;
        asmloom_queue_wait(&state->queue, jobs, jobs->limit);
        s->accumulate(w->c, factor->c, state->z[j].c);
    }
}

/* By NTT, A*z - c*t1*2^d is one sum of products: (A | t1) * (z | -c*2^d). */
static int check(const scheme *s, verifier *state, const uint8_t *sig, const message *m,
                 const uint8_t *tr) {
    const int streamed = STREAMED_VERIFY && state->packed_t1;
    const int sparse = SPARSE_CT1 && !streamed && state->packed_t1 && s->ct1.kernel;
    keccak_queue *queue = &state->queue;
    poly *c_hat = state->z + s->l, *w = c_hat + 1;
    uint8_t digest[HASH_BYTES], w1[MAX_W1_BYTES];
    t_products ct1; /* the compiler drops it unless SPARSE_CT1 */
    challenge c;
    sponge hash;

    asmloom_compute_mu(digest, queue, m, tr);
    asmloom_sample_in_ball(&c, queue, s, sig);
    if (!sparse && !streamed) {
        asmloom_challenge_poly(c_hat, &c, s, -(1 << D));
        s->public_ntt(c_hat->c);
    }
    shake256_init(&hash);
    asmloom_sponge_absorb(&hash, queue, digest, HASH_BYTES);
    for (size_t i = 0; i < s->k; i++) {
        if (streamed) {
            stream_row(s, state, &c, i, w);
        } else {
            const poly *row = asmloom_matrix_row(&state->a, queue, i);
            if (state->packed_t1 && !sparse) {
                transform_t1(s, &state->a, state->packed_t1, i);
            }
            (sparse ? s->dot_l : s->public_dot)(w->c, row->c, state->z->c);
        }
        s->public_inverse_ntt(w->c);
        if (sparse) {
            s->subtract_t1(w->c,
                           asmloom_t_row(&ct1, s, &s->ct1, c.windows, state->packed_t1, i)->c);
        }
        s->use_hint(w1, w->c, state->hints + i * HINT_BYTES);
        asmloom_sponge_absorb(&hash, queue, w1, s->w1_bytes);
    }
    asmloom_sponge_finish(&hash, queue, digest, s->c_tilde_bytes);
    return memcmp(digest, sig, s->c_tilde_bytes) ? ASMLOOM_ERROR_SIGNATURE : 0;
}

int asmloom_verify(const scheme *s, poly *memory, const uint8_t *sig, size_t sig_len,
                   const message *m, const uint8_t *pk) {
    poly *rows = memory + VERIFY_EXPANDED_POLYS(s->l);
    uint8_t tr[TR_BYTES];
    verifier state;

    state.z = memory;
    state.packed_t1 = pk + PK_T1;
    const int error = decode(s, &state, sig, sig_len, m);
    if (error) {
        return error;
    }
    asmloom_matrix_start(&state.a, &state.queue, s, pk, rows, STREAMED_VERIFY ? 0 : s->l + 1,
                         ROWS_HELD);
    if (!m->mu) {
        hash_pk(s, &state.queue, tr, pk);
    }
    return check(s, &state, sig, m, tr);
}

int asmloom_verify_expanded(const scheme *s, poly *memory, const uint8_t *sig, size_t sig_len,
                            const message *m, const void *expanded) {
    verifier state;

    state.z = memory;
    state.packed_t1 = NULL;
    asmloom_matrix_wrap(&state.a, s, expanded);
    const int error = decode(s, &state, sig, sig_len, m);
    if (error || is_blank(expanded)) {
        return error ? error : ASMLOOM_ERROR_SIGNATURE;
    }
    return check(s, &state, sig, m, (const uint8_t *)expanded + tr_offset(s));
}

void asmloom_expand_verifying_key(const scheme *s, void *expanded, size_t size, const uint8_t *pk) {
    uint8_t *tr = (uint8_t *)expanded + tr_offset(s);
    keccak_queue queue;
    matrix a;

    memset(tr, 0, size - tr_offset(s));
    asmloom_queue_init(&queue);
    asmloom_matrix_start(&a, &queue, s, pk, expanded, s->l + 1, s->k);
    hash_pk(s, &queue, tr, pk);
    asmloom_matrix_row(&a, &queue, s->k - 1);
    for (size_t i = 0; i < s->k; i++) {
        transform_t1(s, &a, pk + PK_T1, i);
    }
}
