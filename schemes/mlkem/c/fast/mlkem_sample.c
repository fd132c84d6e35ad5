#include "mlkem_sample.h"

static size_t consume_entry(job_stream *jobs, void *slot, size_t filled, const uint8_t *block) {
    const kem_set *set = ((const kem_matrix_jobs *)jobs)->set;
    int16_t *next = (int16_t *)slot + filled;
    VECTOR_ALIGNED int16_t sampled[KEM_CANDIDATES];

    if (filled + KEM_CANDIDATES <= KEM_N) {
        return filled + set->sample_uniform(next, block);
    }
    const size_t count = set->sample_uniform(sampled, block);
    memcpy(next, sampled, MIN(count, KEM_N - filled) * sizeof *sampled);
    return filled + count;
}

void asmloom_mlkem_matrix_jobs(kem_matrix_jobs *matrix, const kem_set *set, int16_t *out,
                               const uint8_t *rho, int transposed) {
    const size_t k = set->k;

    matrix->set = set;
    matrix->jobs = (job_stream){
        .input = seed_and_nonce(SHAKE128_RATE, SHAKE_PADDING, rho, KEM_SEED_BYTES, 0, 2),
        .grid = grid_of(out, KEM_POLY_BYTES, k, k, k),
        .row_step = transposed ? 1 : 256,
        .column_step = transposed ? 256 : 1,
        .consume = consume_entry,
        .goal = KEM_N,
        .limit = k * k,
        .blocks = KEM_MATRIX_BLOCKS,
    };
}

/* Where one block is too short, it waits in the slot for the second. */
static size_t consume_noise(job_stream *jobs, void *slot, size_t held, const uint8_t *block) {
    const kem_noise *noise = ((const kem_noise_jobs *)jobs)->noise;
    uint8_t joined[KEM_MAX_NOISE_BYTES];

    if (noise->bytes <= SHAKE256_RATE) {
        noise->sample(slot, block);
    } else if (!held) {
        memcpy(slot, block, SHAKE256_RATE);
    } else {
        memcpy(joined, slot, SHAKE256_RATE);
        memcpy(joined + SHAKE256_RATE, block, sizeof joined - SHAKE256_RATE);
        noise->sample(slot, joined);
    }
    return held + SHAKE256_RATE;
}

void asmloom_mlkem_noise_jobs(kem_noise_jobs *stream, const kem_noise *noise, int16_t *out,
                              size_t count, const uint8_t *seed, size_t nonce) {
    stream->noise = noise;
    stream->jobs = (job_stream){
        .input = seed_and_nonce(SHAKE256_RATE, SHAKE_PADDING, seed, KEM_SEED_BYTES, nonce, 1),
        .grid = grid_of(out, KEM_POLY_BYTES, count, count, 1),
        .column_step = 1,
        .consume = consume_noise,
        .goal = noise->bytes,
        .blocks = noise->bytes <= SHAKE256_RATE ? 1 : 2,
    };
}

static size_t consume_coins(job_stream *jobs, void *slot, size_t done, const uint8_t *block) {
    kem_coin_jobs *coins = (kem_coin_jobs *)jobs;

    memcpy(slot, block, 2 * KEM_SEED_BYTES);
    release_noise(&coins->y);
    release_noise(&coins->e);
    return done + 1;
}

void asmloom_mlkem_coin_job(kem_coin_jobs *coins, uint8_t *seeds, const uint8_t *m_and_hash) {
    coins->jobs = (job_stream){
        .input = short_input(SHA3_512_RATE, SHA3_PADDING, m_and_hash, 2 * KEM_SEED_BYTES),
        .grid = grid_of(seeds, 2 * KEM_SEED_BYTES, 1, 1, 1),
        .consume = consume_coins,
        .goal = 1,
        .limit = 1,
        .blocks = 1,
    };
}
