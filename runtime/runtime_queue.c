#include "runtime_queue.h"

#include "runtime_wipe.h"

void asmloom_queue_init(keccak_queue *queue) {
    const keccak_kernels *kernels = asmloom_keccak_kernels();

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
        asmloom_wipe(queue->output.runs, ways * sizeof queue->output.runs[0]);
        asmloom_wipe(&queue->wave, sizeof queue->wave);
    }
#endif
    if (!RUNS_IN_WAVES(queue->kernels)) {
        asmloom_wipe(queue->output.blocks,
                     (ways + KECCAK_INTERLEAVED) * sizeof queue->output.blocks[0]);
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

static inline void deliver_block(keccak_lane *lane, const uint64_t *block) {
    job_stream *stream = lane->stream;

    if (stream->take_all && lane->progress + stream->block_values < stream->goal &&
        !stream->take_all((int32_t *)lane->slot + lane->progress, (const uint8_t *)block)) {
        lane->progress += stream->block_values;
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

    queue->kernels->blocks(queue->output.blocks[0], queue->states);
    for (size_t way = 0; way < ways; way++) {
        if (queue->lanes[way].stream) {
            deliver_block(&queue->lanes[way], queue->output.blocks[way]);
        }
    }
}

static int has_jobs(const keccak_queue *queue) {
    for (size_t way = 0; way <= queue->kernels->ways; way++) {
        if (queue->lanes[way].stream) {
            return 1;
        }
    }
    return next_stream(queue, NULL) != NULL;
}

/* Of the lanes that are not lent, an idle one, or else that of the job which started last. */
static keccak_lane *spare_lane(keccak_queue *queue, const job_stream *lent) {
    keccak_lane *spare = queue->lanes;

    for (size_t way = 1; way < queue->kernels->ways && spare->stream; way++) {
        keccak_lane *lane = &queue->lanes[way];
        if (lane->stream != lent &&
            (spare->stream == lent || !lane->stream || lane->job > spare->job)) {
            spare = lane;
        }
    }
    return spare;
}

static void swap_with_lane(keccak_queue *queue, const keccak_lane *lane, uint64_t *state) {
    const size_t ways = queue->kernels->ways;
    uint64_t *words = queue->states + (lane - queue->lanes);

    for (size_t i = 0; i < KECCAK_WORDS; i++) {
        const uint64_t word = words[i * ways];
        words[i * ways] = state[i];
        state[i] = word;
    }
}

/* Lends each state a vector lane, whose job waits meanwhile where the state was.
 * `scalar`, if there is one, is a further state for the hybrid kernel. */
static void permute_in_lanes(keccak_queue *queue, uint64_t *const *states, size_t count,
                             uint64_t *scalar) {
    keccak_lane *lanes[AT_LEAST_ONE(MAX_WAYS)];
    job_stream *waiting[AT_LEAST_ONE(MAX_WAYS)], lent;

    if (!MAX_WAYS) { /* never called then, which a static analyser cannot tell */
        return;
    }
    for (size_t i = 0; i < count; i++) {
        lanes[i] = spare_lane(queue, &lent);
        waiting[i] = lanes[i]->stream;
        lanes[i]->stream = &lent;
    }
    const size_t jobs = fill_vector_lanes(queue, NULL, 0) - count;
    for (size_t i = 0; i < count; i++) {
        lanes[i]->stream = NULL;
        swap_with_lane(queue, lanes[i], states[i]);
    }
    if (scalar) {
        queue->kernels->hybrid(queue->states, scalar);
    } else {
        queue->kernels->batch(queue->states);
    }
    if (jobs) {
        deliver_vector_lanes(queue);
    }
    for (size_t i = 0; i < count; i++) {
        swap_with_lane(queue, lanes[i], states[i]);
        lanes[i]->stream = waiting[i];
    }
}

void asmloom_queue_permute(keccak_queue *queue, uint64_t state[KECCAK_WORDS]) {
    if (RUNS_IN_WAVES(queue->kernels)) {
        asmloom_waves_permute(queue, state);
    } else if (MAX_WAYS > 0 && queue->kernels->hybrid && fill_vector_lanes(queue, NULL, 0)) {
        queue->kernels->hybrid(queue->states, state);
        deliver_vector_lanes(queue);
    } else if (hash_takes_a_lane(queue->kernels) && has_jobs(queue)) {
        permute_in_lanes(queue, &state, 1, NULL);
    } else {
        queue->kernels->single(state);
    }
}

/* Permutes the first states, as many as one kernel takes, and returns how many. */
static size_t permute_some(keccak_queue *queue, uint64_t *const *states, size_t count) {
    const keccak_kernels *kernels = queue->kernels;

    if (!kernels->ways || !MAX_WAYS || count == 1) {
        asmloom_queue_permute(queue, states[0]);
        return 1;
    }
    if (RUNS_IN_WAVES(kernels)) {
        return asmloom_waves_permute_some(queue, states, count);
    }
    const size_t scalar = kernels->hybrid && (count > kernels->ways || has_jobs(queue));
    const size_t in_lanes = MIN(count - scalar, kernels->ways);
    permute_in_lanes(queue, states + scalar, in_lanes, scalar ? states[0] : NULL);
    return scalar + in_lanes;
}

void asmloom_queue_permute_all(keccak_queue *queue, uint64_t *const *states, size_t count) {
    for (size_t done = 0; done < count;) {
        done += permute_some(queue, states + done, count - done);
    }
}

static const uint64_t *scalar_block(keccak_queue *queue, size_t rate) {
    if (!KECCAK_INTERLEAVED) {
        return queue->scalar_state;
    }
    const keccak_kernels *kernels = queue->kernels;
    uint8_t *block = (uint8_t *)queue->output.blocks[0];
    void (*const squeeze)(uint8_t *, const uint64_t *) =
        rate == SHAKE256_RATE && kernels->squeeze_256 ? kernels->squeeze_256 : kernels->squeeze_128;
    if (squeeze) {
        squeeze(block, queue->scalar_state);
    } else {
        read_state(block, queue->scalar_state, 0, rate);
    }
    return queue->output.blocks[0];
}

static int jobs_finished(const keccak_queue *queue, const job_stream *stream, size_t count) {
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
            deliver_block(lane, scalar_block(queue, stream->input.rate));
        } while (lane->stream);
    }
}

void asmloom_queue_wait(keccak_queue *queue, job_stream *stream, size_t count) {
    const keccak_kernels *kernels = queue->kernels;

    (void)kernels; /* unused without vector lanes */
    if (RUNS_IN_WAVES(kernels)) {
        asmloom_waves_wait(queue, stream, count);
        return;
    }
    if (!MAX_WAYS) {
        run_in_turn(queue, stream, count);
        return;
    }
    keccak_lane *scalar = &queue->lanes[kernels->ways];
    while (!jobs_finished(queue, stream, count)) {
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
            deliver_block(scalar, scalar_block(queue, scalar->stream->input.rate));
        }
    }
}
