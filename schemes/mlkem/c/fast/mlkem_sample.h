/* The matrix and the noise, as jobs for the Keccak queue. */
#ifndef ASMLOOM_MLKEM_SAMPLE_H
#define ASMLOOM_MLKEM_SAMPLE_H

#include "mlkem_set.h"
#include "runtime_queue.h"

/* Of SHAKE128: enough for all but one polynomial in 120. */
#define KEM_MATRIX_BLOCKS 3

typedef struct {
    job_stream jobs;
    const kem_set *set;
} kem_matrix_jobs;

typedef struct {
    job_stream jobs;
    const kem_noise *noise;
} kem_noise_jobs;

/* G(m | H(ek)), which lets the noise of an encryption start once it is known. */
typedef struct {
    job_stream jobs;
    kem_noise_jobs y, e;
} kem_coin_jobs;

/* All of A or of its transpose, row by row. */
INTERNAL void asmloom_mlkem_matrix_jobs(kem_matrix_jobs *matrix, const kem_set *set, int16_t *out,
                                        const uint8_t *rho, int transposed);

/* `count` polynomials, with nonces from `nonce` up. None starts until `jobs.limit` is raised. */
INTERNAL void asmloom_mlkem_noise_jobs(kem_noise_jobs *stream, const kem_noise *noise, int16_t *out,
                                       size_t count, const uint8_t *seed, size_t nonce);

/* Sets `coins->jobs`, whose one job writes K and r to `seeds`. */
INTERNAL void asmloom_mlkem_coin_job(kem_coin_jobs *coins, uint8_t *seeds,
                                     const uint8_t *m_and_hash);

static inline void release_noise(kem_noise_jobs *stream) {
    stream->jobs.limit = stream->jobs.grid.columns;
}

#endif
