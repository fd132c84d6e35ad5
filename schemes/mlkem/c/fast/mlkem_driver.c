/* ML-KEM with every Keccak lane at work. H(ek) and J(z | c) are long and serial, so the matrix and
 * the noise are sampled in the lanes beside them. */
#include "mlkem_driver.h"

#include "mlkem_shared.h"
#include "runtime_wipe.h"

/* The polynomials in `work->memory`. */
typedef struct {
    int16_t *y;        /* k: also s in a new key, and u in decrypting */
    int16_t *e;        /* k + 1: also s and v in decrypting */
    int16_t *matrices; /* 2k, made from y */
    int16_t *w;        /* one product */
    int16_t *rows;     /* public, and only for a packed key: A, then t as a further row */
} polynomials;

static polynomials polynomials_of(const kem_work *work) {
    const size_t vector = work->set->k * KEM_N;
    int16_t *y = work->memory, *matrices = y + 2 * vector + KEM_N, *w = matrices + 2 * vector;
    return (polynomials){.y = y, .e = y + vector, .matrices = matrices, .w = w, .rows = w + KEM_N};
}

static void wipe_work(kem_work *work) {
    asmloom_wipe(work->memory, KEM_EXPANDED_KEY_ROOM(work->set->k) * sizeof *work->memory);
    asmloom_wipe(&work->secrets, sizeof work->secrets);
    asmloom_queue_wipe(&work->queue);
}

/* Nonzero if a coefficient is not below q. */
static uint32_t unpack_vector(const kem_set *set, int16_t *out, const uint8_t *packed) {
    uint32_t unreduced = 0;

    for (size_t i = 0; i < set->k; i++) {
        unreduced |= set->unpack(out + i * KEM_N, packed + i * KEM_PACKED_BYTES);
    }
    return unreduced;
}

/* Makes y ready to be the right factor of `dot`. */
static void transform_y(const kem_set *set, const polynomials *p) {
    for (size_t i = 0; i < set->k; i++) {
        set->ntt(p->y + i * KEM_N);
    }
    for (size_t i = 0; i < set->k; i++) {
        set->matrices(p->matrices + 2 * i * KEM_N, p->y + i * KEM_N);
    }
}

void asmloom_mlkem_keygen(kem_work *work, uint8_t *ek, uint8_t *dk, const uint8_t *seed) {
    const kem_set *set = work->set;
    const polynomials p = polynomials_of(work);
    const size_t k = set->k;
    const uint8_t *rho = work->secrets.seeds, *sigma = rho + KEM_SEED_BYTES;
    keccak_queue *queue = &work->queue;
    kem_noise_jobs *noise = &work->coins.y;
    sponge *hash = &work->hashes[0].hash;

    asmloom_mlkem_key_seeds(set, hash, work->secrets.seeds, seed);
    asmloom_mlkem_noise_jobs(noise, &set->eta1, p.y, 2 * k, sigma, 0);
    noise->jobs.blocks = KEM_MATRIX_BLOCKS; /* so that a wave which it leads takes entries too */
    release_noise(noise);
    asmloom_mlkem_matrix_jobs(&work->matrix, set, p.rows, rho, 0);
    asmloom_queue_init(queue);
    asmloom_queue_add(queue, &noise->jobs);
    asmloom_queue_add(queue, &work->matrix.jobs);

    asmloom_queue_wait(queue, &work->matrix.jobs, k);
    asmloom_queue_wait(queue, &noise->jobs, k);
    transform_y(set, &p);
    /* Each polynomial of t is hashed while the later rows are sampled. */
    start_h(hash);
    for (size_t i = 0; i < k; i++) {
        uint8_t *t = ek + i * KEM_PACKED_BYTES;
        asmloom_queue_wait(queue, &work->matrix.jobs, (i + 1) * k);
        asmloom_queue_wait(queue, &noise->jobs, k + i + 1);
        set->ntt(p.e + i * KEM_N);
        set->dot(p.w, p.rows + i * k * KEM_N, p.matrices);
        set->pack_t(t, p.w, p.e + i * KEM_N);
        set->pack_s(dk + i * KEM_PACKED_BYTES, p.y + i * KEM_N);
        asmloom_sponge_absorb(hash, queue, t, KEM_PACKED_BYTES);
    }
    memcpy(ek + vector_bytes(set), rho, KEM_SEED_BYTES);
    asmloom_sponge_absorb(hash, NULL, rho, KEM_SEED_BYTES);
    asmloom_sponge_finish(hash, NULL, dk + dk_hash(set), KEM_SEED_BYTES);
    memcpy(dk + vector_bytes(set), ek, ek_bytes(set));
    memcpy(dk + dk_z(set), seed + KEM_SEED_BYTES, KEM_SEED_BYTES);
    wipe_work(work);
}

/* Unpacks t, and describes the jobs that give the rows before it. Nonzero as `unpack` is. */
static uint32_t open_ek(kem_work *work, int16_t *rows, const uint8_t *ek) {
    const kem_set *set = work->set;

    asmloom_mlkem_matrix_jobs(&work->matrix, set, rows, ek + vector_bytes(set), 1);
    return unpack_vector(set, rows + set->k * set->k * KEM_N, ek);
}

static void finish_matrix(kem_work *work) {
    asmloom_queue_wait(&work->queue, &work->matrix.jobs, work->matrix.jobs.limit);
}

/* Last in the queue, and held back until r is known. */
static void add_noise_jobs(kem_work *work) {
    const kem_set *set = work->set;
    const polynomials p = polynomials_of(work);
    const uint8_t *r = work->secrets.seeds + KEM_SEED_BYTES;
    kem_coin_jobs *coins = &work->coins;

    asmloom_mlkem_noise_jobs(&coins->y, &set->eta1, p.y, set->k, r, 0);
    asmloom_mlkem_noise_jobs(&coins->e, &set->eta2, p.e, set->k + 1, r, set->k);
    /* There are 2k + 1, so one may be left over after whole vectors of them. */
    coins->e.jobs.remainder = (2 * set->k & (work->queue.kernels->ways - 1)) == 0;
    asmloom_queue_add(&work->queue, &coins->y.jobs);
    asmloom_queue_add(&work->queue, &coins->e.jobs);
}

/* K-PKE.Encrypt, once the rows and r are known. */
static void encrypt(kem_work *work, kem_ciphertext *ct, const int16_t *rows) {
    const kem_set *set = work->set;
    const polynomials p = polynomials_of(work);
    const size_t k = set->k;

    asmloom_queue_wait(&work->queue, &work->coins.y.jobs, k);
    asmloom_queue_wait(&work->queue, &work->coins.e.jobs, k + 1);
    transform_y(set, &p);
    set->add_message(p.e + k * KEM_N, work->secrets.m_and_hash);
    for (size_t i = 0; i <= k; i++) {
        set->dot(p.w, rows + i * k * KEM_N, p.matrices);
        set->inverse_ntt(p.w);
        put_polynomial(ct, i < k ? &set->u : &set->v, p.w, p.e + i * KEM_N);
    }
}

/* With H(ek) in its place. `is_sampling` says that the queue has the jobs of the rows. */
static void encapsulate(kem_work *work, uint8_t *ct, uint8_t *ss, const uint8_t *m,
                        const int16_t *rows, int is_sampling) {
    sponge *hash = &work->hashes[0].hash;
    kem_ciphertext written = {.out = ct};

    memcpy(work->secrets.m_and_hash, m, KEM_SEED_BYTES);
    start_g(hash);
    asmloom_sponge_absorb(hash, NULL, work->secrets.m_and_hash, 2 * KEM_SEED_BYTES);
    asmloom_sponge_finish(hash, &work->queue, work->secrets.seeds, 2 * KEM_SEED_BYTES);
    add_noise_jobs(work);
    release_noise(&work->coins.y);
    release_noise(&work->coins.e);
    if (is_sampling) {
        finish_matrix(work);
    }
    encrypt(work, &written, rows);
    memcpy(ss, work->secrets.seeds, KEM_SEED_BYTES);
    wipe_work(work);
}

int asmloom_mlkem_encaps(kem_work *work, uint8_t *ct, uint8_t *ss, const uint8_t *m,
                         const uint8_t *ek) {
    int16_t *rows = polynomials_of(work).rows;

    if (open_ek(work, rows, ek)) {
        return ASMLOOM_ERROR_PUBLIC_KEY;
    }
    asmloom_queue_init(&work->queue);
    asmloom_queue_add(&work->queue, &work->matrix.jobs);
    asmloom_mlkem_hash_ek(work->set, &work->hashes[0].hash, &work->queue,
                          work->secrets.m_and_hash + KEM_SEED_BYTES, ek);
    encapsulate(work, ct, ss, m, rows, 1);
    return 0;
}

/* K-PKE.Decrypt. Then starts a queue, with the job that makes K and r from the message. */
static void decrypt(kem_work *work, const uint8_t *ct, const int16_t *s, const uint8_t *hash) {
    const kem_set *set = work->set;
    const polynomials p = polynomials_of(work);
    int16_t *v = p.e + set->k * KEM_N;

    for (size_t i = 0; i < set->k; i++) {
        set->u.decompress(p.y + i * KEM_N, ct + i * set->u.bytes);
    }
    set->v.decompress(v, ct + set->k * set->u.bytes);
    transform_y(set, &p);
    set->dot(p.w, s, p.matrices);
    set->inverse_ntt(p.w);
    set->decode(work->secrets.m_and_hash, v, p.w);

    memcpy(work->secrets.m_and_hash + KEM_SEED_BYTES, hash, KEM_SEED_BYTES);
    asmloom_mlkem_coin_job(&work->coins, work->secrets.seeds, work->secrets.m_and_hash);
    asmloom_queue_init(&work->queue);
    asmloom_queue_add(&work->queue, &work->coins.jobs);
}

/* J(z | c) and the hashes after it, side by side with all the jobs. */
static void hash_rejection(kem_work *work, const uint8_t *z, const uint8_t *ct, size_t hashes) {
    long_hash *j = &work->hashes[0];

    *j = (long_hash){.in = ct,
                     .in_len = ct_bytes(work->set),
                     .out = work->secrets.rejected,
                     .out_len = KEM_SELECTED_BYTES};
    shake256_init(&j->hash);
    asmloom_sponge_absorb(&j->hash, NULL, z, KEM_SEED_BYTES);
    add_noise_jobs(work);
    asmloom_hash_together(&work->queue, work->hashes, hashes);
    asmloom_queue_wait(&work->queue, &work->coins.jobs, 1);
}

static void encrypt_again(kem_work *work, uint8_t *ss, const uint8_t *ct, const int16_t *rows) {
    /* y is spent before the first polynomial is compressed. */
    kem_ciphertext compared = {.out = (uint8_t *)polynomials_of(work).y, .expected = ct};

    encrypt(work, &compared, rows);
    choose_secret(work->set, ss, &compared, work->secrets.seeds, work->secrets.rejected);
    wipe_work(work);
}

int asmloom_mlkem_decaps(kem_work *work, uint8_t *ss, const uint8_t *ct, const uint8_t *dk) {
    const kem_set *set = work->set;
    const polynomials p = polynomials_of(work);
    const uint8_t *ek = dk + vector_bytes(set);
    uint8_t found[KEM_SEED_BYTES];

    unpack_vector(set, p.e, dk);
    decrypt(work, ct, p.e, dk + dk_hash(set));
    open_ek(work, p.rows, ek);
    asmloom_queue_add(&work->queue, &work->matrix.jobs);
    work->hashes[1] =
        (long_hash){.in = ek, .in_len = ek_bytes(set), .out = found, .out_len = sizeof found};
    start_h(&work->hashes[1].hash);
    hash_rejection(work, dk + dk_z(set), ct, 2);
    finish_matrix(work);
    encrypt_again(work, ss, ct, p.rows);
    return check_hash(set, found, dk);
}

/* After its header, an expanded key has the rows and then, if it is secret, s. */

static size_t rows_length(const kem_set *set) {
    return set->k * (set->k + 1) * KEM_N;
}

void asmloom_mlkem_expand_ek(kem_work *work, kem_expanded *key, const uint8_t *ek) {
    open_ek(work, (int16_t *)(void *)(key + 1), ek);
    asmloom_queue_init(&work->queue);
    asmloom_queue_add(&work->queue, &work->matrix.jobs);
    asmloom_mlkem_hash_ek(work->set, &work->hashes[0].hash, &work->queue, key->hash, ek);
    finish_matrix(work);
}

void asmloom_mlkem_expand_dk(kem_work *work, kem_expanded *key, const uint8_t *dk) {
    asmloom_mlkem_expand_ek(work, key, dk + vector_bytes(work->set));
    unpack_vector(work->set, (int16_t *)(void *)(key + 1) + rows_length(work->set), dk);
}

void asmloom_mlkem_encaps_expanded(kem_work *work, uint8_t *ct, uint8_t *ss, const uint8_t *m,
                                   const kem_expanded *key) {
    memcpy(work->secrets.m_and_hash + KEM_SEED_BYTES, key->hash, KEM_SEED_BYTES);
    asmloom_queue_init(&work->queue);
    encapsulate(work, ct, ss, m, (const int16_t *)(const void *)(key + 1), 0);
}

void asmloom_mlkem_decaps_expanded(kem_work *work, uint8_t *ss, const uint8_t *ct,
                                   const kem_expanded *key) {
    const int16_t *rows = (const int16_t *)(const void *)(key + 1);

    decrypt(work, ct, rows + rows_length(work->set), key->hash);
    hash_rejection(work, key->z, ct, 1);
    encrypt_again(work, ss, ct, rows);
}
