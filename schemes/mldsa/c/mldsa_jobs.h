/* Jobs: independent SHAKE calls that differ only in a nonce. */
#ifndef ASMLOOM_MLDSA_JOBS_H
#define ASMLOOM_MLDSA_JOBS_H

#include "mldsa_lane.h"

#define KECCAK_WORDS ((size_t)25)
#define SHAKE128_RATE ((size_t)168)
#define SHAKE256_RATE ((size_t)136)
#define SHAKE_PADDING 0x1f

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
#if KECCAK_WAVES
    size_t blocks; /* that are nearly always enough for a job */
    /* If there is one, takes those blocks at once, end to end, and returns the progress. */
    size_t (*consume_run)(struct job_stream *stream, void *slot, const uint8_t *run);
    int may_be_wasted; /* so no wave is widened for a job that nobody waits for yet */
#endif
} job_stream;

typedef struct {
    job_stream *stream; /* null when idle */
    void *slot;
    size_t job, progress;
} keccak_lane;

static inline void advance(job_stream *stream) {
    const job_grid *grid = &stream->grid;

    stream->started++;
    if (++stream->column == grid->columns) {
        stream->column = 0;
        stream->row_nonce += stream->nonces_per_row;
        stream->row_offset += grid->row_bytes;
        if (grid->first + stream->row_offset == grid->end) {
            stream->row_offset = 0;
        }
    }
}

/* Absorbs seed | nonce into a zeroed state whose words are `stride` apart. */
static inline void seed_job(keccak_lane *lane, job_stream *stream, uint64_t *state, size_t stride) {
    const size_t seed_words = stream->seed_bytes / 8, column = stream->column;
    const uint8_t *seed = stream->seed;
    uint8_t *slot = stream->grid.first + stream->row_offset + column * stream->grid.slot_bytes;

    for (size_t i = 0; i < seed_words; i++) {
        state[i * stride] = to_lane(load64(seed + 8 * i));
    }
    state[seed_words * stride] = to_lane((stream->row_nonce + column) | SHAKE_PADDING << 16);
    state[(stream->rate / 8 - 1) * stride] = to_lane_inline((uint64_t)1 << 63);
    *lane = (keccak_lane){stream, slot, stream->started, 0};
    advance(stream);
}

static inline void copy_state(uint64_t *to, size_t to_stride, const uint64_t *from, size_t stride) {
    for (size_t row = 0; row < KECCAK_WORDS; row += 5) {
        for (size_t i = row; i < row + 5; i++) {
            to[i * to_stride] = from[i * stride];
        }
    }
}

#endif
