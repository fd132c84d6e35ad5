#include "mldsa_queue.h"

void asmloom_queue_init(keccak_queue *queue, const keccak_kernels *kernels) {
    queue->kernels = kernels;
    queue->stream_count = 0;
#if KECCAK_WAVES
    if (kernels->runs) {
        queue->wave.jobs = 0;
        return;
    }
#endif
    /* Idle lanes are permuted too. */
    memset(queue->states, 0, MAX_WAYS ? kernels->ways * sizeof queue->scalar_state : 0);
    for (size_t i = 0; i <= kernels->ways; i++) {
        queue->lanes[i].stream = NULL;
    }
}

void asmloom_queue_wipe(keccak_queue *queue) {
    const size_t ways = queue->kernels->ways;

#if KECCAK_WAVES
    if (queue->kernels->runs) {
        asmloom_wipe(queue->runs, ways * sizeof queue->runs[0]);
        asmloom_wipe(&queue->wave, sizeof queue->wave);
    }
#endif
    if (!RUNS_IN_WAVES(queue->kernels)) {
        asmloom_wipe(queue->blocks, (ways + KECCAK_INTERLEAVED) * sizeof queue->blocks[0]);
    }
    asmloom_wipe(queue->states, ways * sizeof queue->scalar_state);
    asmloom_wipe(queue->scalar_state, sizeof queue->scalar_state);
    asmloom_wipe(queue->lanes, sizeof queue->lanes);
}

void asmloom_queue_add(keccak_queue *queue, job_stream *stream) {
    queue->streams[queue->stream_count++] = stream;
}

static job_stream *next_stream(const keccak_queue *queue, job_stream *urgent) {
    if (urgent) {
        return urgent;
    }
    for (size_t i = 0; i < queue->stream_count; i++) {
        if (queue->streams[i]->started < queue->streams[i]->limit) {
            return queue->streams[i];
        }
    }
    return NULL;
}

static inline void start_job(keccak_lane *lane, job_stream *stream, uint64_t *state,
                             size_t stride) {
    for (size_t y = 0; y < 5; y++) {
        uint64_t *row = state + 5 * y * stride;
        row[0] = row[stride] = row[2 * stride] = row[3 * stride] = row[4 * stride] = 0;
    }
    seed_job(lane, stream, state, stride);
}

static inline void deliver(keccak_lane *lane, const uint64_t *block) {
    job_stream *stream = lane->stream;

    if (stream->take_all && lane->progress < N - UNIFORM_CANDIDATES &&
        !stream->take_all((int32_t *)lane->slot + lane->progress, (const uint8_t *)block)) {
        lane->progress += UNIFORM_CANDIDATES;
        return;
    }
    lane->progress = stream->consume(stream, lane->slot, lane->progress, (const uint8_t *)block);
    if (lane->progress >= stream->goal) {
        lane->stream = NULL;
    }
}

static job_stream *still_urgent(job_stream *stream, size_t count) {
    return stream && stream->started < count ? stream : NULL;
}

/* Gives every idle vector lane a job, and returns how many are busy. When none is left to start,
 * the scalar lane's job moves over, so that a serial hash does not hold it up. */
static size_t fill_vector_lanes(keccak_queue *queue, job_stream *awaited, size_t count) {
    const size_t ways = MAX_WAYS ? queue->kernels->ways : 0;
    keccak_lane *scalar = &queue->lanes[ways];
    size_t busy = 0;

    for (size_t way = 0; way < ways; way++) {
        keccak_lane *lane = &queue->lanes[way];
        job_stream *next = lane->stream ? NULL : next_stream(queue, still_urgent(awaited, count));
        if (next && ways == 4) {
            start_job(lane, next, queue->states + way, 4); /* a constant stride halves the work */
        } else if (next) {
            start_job(lane, next, queue->states + way, ways);
        } else if (!lane->stream && scalar->stream) {
            for (size_t i = 0; i < KECCAK_WORDS; i++) {
                queue->states[i * ways + way] = queue->scalar_state[i];
            }
            *lane = *scalar;
            scalar->stream = NULL;
        }
        busy += lane->stream != NULL;
    }
    return busy;
}

static void deliver_vector_lanes(keccak_queue *queue) {
    const size_t ways = queue->kernels->ways;

    queue->kernels->blocks(queue->blocks[0], queue->states);
    for (size_t way = 0; way < ways; way++) {
        if (queue->lanes[way].stream) {
            deliver(&queue->lanes[way], queue->blocks[way]);
        }
    }
}

/* An idle lane if there is one, or else that of the job which started last. */
static size_t spare_lane(const keccak_queue *queue) {
    const keccak_lane *lanes = queue->lanes;
    size_t spare = 0;

    for (size_t way = 1; way < queue->kernels->ways && lanes[spare].stream; way++) {
        if (!lanes[way].stream || lanes[way].job > lanes[spare].job) {
            spare = way;
        }
    }
    return spare;
}

/* Returns 0, and permutes nothing, if no job would come along. A job that had the lane waits in
 * the scalar state, which no other uses without a hybrid kernel. */
static int permute_in_a_lane(keccak_queue *queue, uint64_t state[KECCAK_WORDS]) {
    const size_t way = spare_lane(queue);
    uint64_t *interleaved = queue->states + way;
    keccak_lane *lane = &queue->lanes[way];
    job_stream *waiting = lane->stream, reserved;

    lane->stream = &reserved;
    const int has_company = fill_vector_lanes(queue, NULL, 0) > 1;
    lane->stream = NULL;
    if (has_company) {
        if (waiting) {
            copy_state(queue->scalar_state, 1, interleaved, MAX_WAYS);
        }
        copy_state(interleaved, MAX_WAYS, state, 1);
        queue->kernels->batch(queue->states);
        deliver_vector_lanes(queue);
        copy_state(state, 1, interleaved, MAX_WAYS);
        if (waiting) {
            copy_state(interleaved, MAX_WAYS, queue->scalar_state, 1);
        }
    }
    lane->stream = waiting;
    return has_company;
}

void asmloom_queue_permute(keccak_queue *queue, uint64_t state[KECCAK_WORDS]) {
    if (RUNS_IN_WAVES(queue->kernels)) {
        asmloom_waves_permute(queue, state);
    } else if (MAX_WAYS > 0 && queue->kernels->hybrid && fill_vector_lanes(queue, NULL, 0)) {
        queue->kernels->hybrid(queue->states, state);
        deliver_vector_lanes(queue);
    } else if (!hash_takes_a_lane(queue->kernels) || !permute_in_a_lane(queue, state)) {
        queue->kernels->single(state);
    }
}

static const uint64_t *scalar_block(keccak_queue *queue, size_t rate) {
    if (!KECCAK_INTERLEAVED) {
        return queue->scalar_state;
    }
    const keccak_kernels *kernels = queue->kernels;
    uint8_t *block = (uint8_t *)queue->blocks[0];
    void (*const squeeze)(uint8_t *, const uint64_t *) =
        rate == SHAKE256_RATE && kernels->squeeze_256 ? kernels->squeeze_256 : kernels->squeeze_128;
    if (squeeze) {
        squeeze(block, queue->scalar_state);
    } else {
        read_state(block, queue->scalar_state, 0, rate);
    }
    return queue->blocks[0];
}

static int finished(const keccak_queue *queue, const job_stream *stream, size_t count) {
    for (size_t i = 0; i <= queue->kernels->ways; i++) {
        if (queue->lanes[i].stream == stream && queue->lanes[i].job < count) {
            return 0;
        }
    }
    return stream->started >= count;
}

/* Where the scalar lane slows the others down, it takes only the remainder. */
static int goes_to_scalar_lane(const keccak_kernels *kernels, job_stream *next) {
    if (!kernels->hybrid || !kernels->remainder_only) {
        return kernels->hybrid || !kernels->ways;
    }
    const int taken = next->remainder > 0;
    next->remainder -= (size_t)taken;
    return taken;
}

/* With no vector lanes, each job runs to its end before the next starts. */
static void run_in_turn(keccak_queue *queue, job_stream *stream, size_t count) {
    keccak_lane *lane = queue->lanes;

    while (stream->started < count) {
        start_job(lane, stream, queue->scalar_state, 1);
        do {
            queue->kernels->single(queue->scalar_state);
            deliver(lane, scalar_block(queue, stream->rate));
        } while (lane->stream);
    }
}

void asmloom_queue_wait(keccak_queue *queue, job_stream *stream, size_t count) {
    const keccak_kernels *kernels = queue->kernels;
    keccak_lane *scalar = &queue->lanes[kernels->ways];

    if (RUNS_IN_WAVES(kernels)) {
        asmloom_waves_wait(queue, stream, count);
        return;
    }
    if (!MAX_WAYS) {
        run_in_turn(queue, stream, count);
        return;
    }
    while (!finished(queue, stream, count)) {
        const size_t busy = fill_vector_lanes(queue, stream, count);
        job_stream *next = scalar->stream ? NULL : next_stream(queue, still_urgent(stream, count));
        if (next && goes_to_scalar_lane(kernels, next)) {
            start_job(scalar, next, queue->scalar_state, 1);
        }

        if (!busy) {
            kernels->single(queue->scalar_state);
        } else if (scalar->stream && kernels->hybrid) {
            kernels->hybrid(queue->states, queue->scalar_state);
        } else {
            kernels->batch(queue->states);
        }
        if (busy) {
            deliver_vector_lanes(queue);
        }
        if (scalar->stream) {
            deliver(scalar, scalar_block(queue, scalar->stream->rate));
        }
    }
}
