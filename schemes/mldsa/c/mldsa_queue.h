/* The Keccak job queue.
 *
 * Sampling A, s and y is many independent SHAKE calls, the jobs. Hashing a key, a message or w1
 * is one serial call, which cannot fill a vector. So each serial permutation also advances the
 * jobs, in the same kernel, and a lane takes the next job as soon as it has finished one.
 * That kernel is a hybrid of vector and scalar code, or the plain vector one. With many lanes,
 * mldsa_waves.c takes over. */
#ifndef ASMLOOM_MLDSA_QUEUE_H
#define ASMLOOM_MLDSA_QUEUE_H

#include "mldsa_jobs.h"
#include "mldsa_scheme.h"

#define UNIFORM_CANDIDATES (SHAKE128_RATE / 3)
#define BLOCK_WORDS 24
#define RUN_BLOCKS ((size_t)5)
#define RUN_WORDS 112 /* room for the last block's whole vectors */
#define MAX_STREAMS 2

typedef struct {
    size_t ways, jobs; /* no jobs, no wave */
    size_t steps, done;
    size_t pitch; /* bytes from each block of a run to the next: the greatest rate */
} keccak_wave;

typedef struct {
    ASMLOOM_ALIGNED uint64_t blocks[MAX_WAYS ? MAX_WAYS : 1][BLOCK_WORDS];
#if KECCAK_WAVES
    ASMLOOM_ALIGNED uint64_t runs[MAX_WAYS][RUN_WORDS];
#endif
    ASMLOOM_ALIGNED uint64_t states[MAX_WAYS ? KECCAK_WORDS * MAX_WAYS : 1];
    uint64_t scalar_state[KECCAK_WORDS];
    keccak_lane lanes[MAX_WAYS + 1]; /* the scalar lane follows the vector lanes */
    const keccak_kernels *kernels;
    job_stream *streams[MAX_STREAMS]; /* the earlier has priority */
    size_t stream_count;
#if KECCAK_WAVES
    keccak_wave wave;
#endif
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

/* The last two, where the kernels include `runs`. */
INTERNAL void asmloom_waves_wait(keccak_queue *queue, job_stream *stream, size_t count);
INTERNAL void asmloom_waves_permute(keccak_queue *queue, uint64_t state[KECCAK_WORDS]);

#endif
