#include "mldsa_expand.h"

#define UNIFORM_CANDIDATES (SHAKE128_RATE / 3)

/* Copies as many of the sampled coefficients as the polynomial still lacks. */
static size_t top_up(poly *out, size_t filled, const int32_t *sampled, size_t count) {
    count = MIN(count, N - filled);
    memcpy(out->c + filled, sampled, count * sizeof *sampled);
    return filled + count;
}

static size_t consume_uniform(job_stream *jobs, size_t job, size_t filled, const uint8_t *block) {
    const matrix *a = (const matrix *)jobs;
    const unsigned row = (unsigned)job / (unsigned)a->s->l;
    poly *out = a->storage + row % (unsigned)a->held * a->stride + (job - row * a->s->l);
    int32_t sampled[UNIFORM_CANDIDATES];

    if (filled + UNIFORM_CANDIDATES <= N) {
        return filled + a->s->sample_uniform(out->c + filled, block);
    }
    return top_up(out, filled, sampled, a->s->sample_uniform(sampled, block));
}

void asmloom_matrix_start(matrix *a, keccak_queue *queue, const scheme *s,
                          const uint8_t rho[SEED_BYTES], poly *storage, size_t stride,
                          size_t held) {
    const job_stream jobs = {
        .seed = rho,
        .seed_bytes = SEED_BYTES,
        .rate = SHAKE128_RATE,
        .nonces_per_row = s->l,
        .limit = MIN(held, s->k) * s->l,
        .goal = N,
        .consume = consume_uniform,
    };
    *a = (matrix){jobs, s, storage, storage, stride, held};
    asmloom_queue_add(queue, &a->jobs);
}

void asmloom_matrix_wrap(matrix *a, const scheme *s, const poly *rows) {
    *a = (matrix){.s = s, .rows = rows, .stride = s->l + 1, .held = s->k};
}

const poly *asmloom_matrix_row(matrix *a, keccak_queue *queue, size_t row) {
    if (a->storage) {
        a->jobs.limit = MIN(row + a->held, a->s->k) * a->s->l;
        asmloom_queue_wait(queue, &a->jobs, (row + 1) * a->s->l);
    }
    return a->rows + (unsigned)row % (unsigned)a->held * a->stride;
}

static size_t consume_secret(job_stream *jobs, size_t job, size_t filled, const uint8_t *block) {
    secret_stream *stream = (secret_stream *)jobs;
    const size_t count = stream->s->sample_eta(stream->sampled, block);
    return top_up(&stream->secrets[job], filled, stream->sampled, count);
}

static job_stream shake256_jobs(const uint8_t seed[HASH_BYTES]) {
    return (job_stream){
        .seed = seed, .seed_bytes = HASH_BYTES, .rate = SHAKE256_RATE, .nonces_per_row = 256};
}

void asmloom_secrets_start(secret_stream *stream, keccak_queue *queue, const scheme *s,
                           const uint8_t seed[HASH_BYTES], poly *secrets) {
    stream->jobs = shake256_jobs(seed);
    stream->jobs.limit = s->l + s->k;
    stream->jobs.goal = N;
    stream->jobs.consume = consume_secret;
    stream->s = s;
    stream->secrets = secrets;
    asmloom_queue_add(queue, &stream->jobs);
}

static uint8_t *mask_slot(const mask_stream *stream, size_t job) {
    return stream->slots[(unsigned)job % (unsigned)MASK_SLOTS(stream->s->l)].bytes;
}

static size_t consume_mask(job_stream *jobs, size_t job, size_t filled, const uint8_t *block) {
    memcpy(mask_slot((const mask_stream *)jobs, job) + filled, block, SHAKE256_RATE);
    return filled + SHAKE256_RATE;
}

void asmloom_masks_start(mask_stream *stream, keccak_queue *queue, const scheme *s,
                         const uint8_t seed[HASH_BYTES], packed_mask *slots) {
    *stream = (mask_stream){shake256_jobs(seed), s, slots};
    stream->jobs.goal = s->z_bytes;
    stream->jobs.consume = consume_mask;
    asmloom_queue_add(queue, &stream->jobs);
}

/* Masks of an attempt that never comes are wasted, so go no further than fills the lanes. */
static void allow_masks(mask_stream *stream, size_t attempts) {
    const size_t ways = stream->s->keccak->ways, needed = attempts * stream->s->l;
    while (stream->jobs.limit < needed) {
        stream->jobs.limit += ways ? ways : 1;
    }
}

void asmloom_masks_wait(mask_stream *stream, keccak_queue *queue, size_t attempt) {
    allow_masks(stream, attempt + 1);
    asmloom_queue_wait(queue, &stream->jobs, (attempt + 1) * stream->s->l);
    if (stream->s->keccak->hybrid) {
        allow_masks(stream, attempt + 2);
    }
}

const uint8_t *asmloom_mask(const mask_stream *stream, size_t attempt, size_t index) {
    return mask_slot(stream, attempt * stream->s->l + index);
}
