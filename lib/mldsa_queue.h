/* The Keccak job queue.
 *
 * Sampling A, s and y is many independent SHAKE calls, the jobs. Hashing a key, a message or w1
 * is one serial call, which cannot fill a vector. So each serial permutation also advances the
 * jobs, in the same kernel, and a lane takes the next job as soon as it has finished one.
 * That kernel is a hybrid of vector and scalar code or, with many lanes, the plain vector one. */
#ifndef ASMLOOM_MLDSA_QUEUE_H
#define ASMLOOM_MLDSA_QUEUE_H

#include "mldsa_scheme.h"

#define KECCAK_WORDS ((size_t)25)
#define SHAKE128_RATE ((size_t)168)
#define SHAKE256_RATE ((size_t)136)
#define SHAKE_PADDING 0x1f
#define UNIFORM_CANDIDATES (SHAKE128_RATE / 3)
#define BLOCK_WORDS 24
#define MAX_STREAMS 2

/* Where jobs put their results: rows of `columns` slots, in a ring. */
typedef struct {
    uint8_t *first, *end;
    size_t columns, slot_bytes, row_bytes;
} job_grid;

/* Jobs that hash one seed with successive nonces. They start in order, while below `limit`. */
typedef struct job_stream {
    const uint8_t *seed;
    size_t seed_bytes, rate;
    job_grid grid;
    size_t nonces_per_row;
    /* Takes a job's next block, and returns its new progress towards `goal`. */
    size_t (*consume)(struct job_stream *stream, void *slot, size_t progress, const uint8_t *block);
    /* If there is one, tried first while a block's candidates fit: it takes them all, or fails. */
    uint32_t (*take_all)(int32_t *out, const uint8_t *block);
    size_t goal, limit;
    size_t remainder; /* jobs that would leave the last round of vector lanes half empty */
    /* The next job. These start at zero. */
    size_t started, column, row_offset, row_nonce;
} job_stream;

typedef struct {
    job_stream *stream; /* null when idle */
    void *slot;
    size_t job, progress;
} keccak_lane;

typedef struct {
    ASMLOOM_ALIGNED uint64_t blocks[MAX_WAYS ? MAX_WAYS : 1][BLOCK_WORDS];
    ASMLOOM_ALIGNED uint64_t states[MAX_WAYS ? KECCAK_WORDS * MAX_WAYS : 1];
    uint64_t scalar_state[KECCAK_WORDS];
    keccak_lane lanes[MAX_WAYS + 1]; /* the scalar lane follows the vector lanes */
    const keccak_kernels *kernels;
    job_stream *streams[MAX_STREAMS]; /* the earlier has priority */
    size_t stream_count;
} keccak_queue;

/* The widest kernels, if they are wide and have no hybrid, give a serial hash one lane. */
static inline int hash_takes_a_lane(const keccak_kernels *kernels) {
    return MAX_WAYS >= 4 && !kernels->hybrid && kernels->ways == MAX_WAYS;
}

INTERNAL void asmloom_queue_init(keccak_queue *queue, const keccak_kernels *kernels);
INTERNAL void asmloom_queue_wipe(keccak_queue *queue);
INTERNAL void asmloom_queue_add(keccak_queue *queue, job_stream *stream);

/* Runs until the stream's first `count` jobs are finished. */
INTERNAL void asmloom_queue_wait(keccak_queue *queue, job_stream *stream, size_t count);

/* Permutes a serial hash's state, and the jobs with it where the back end can. */
INTERNAL void asmloom_queue_permute(keccak_queue *queue, uint64_t state[KECCAK_WORDS]);

#endif
