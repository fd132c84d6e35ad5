/* The job queue for many lanes, where tending each lane after each permutation would cost too much.
 *
 * A wave's jobs start together, and are delivered together when their blocks lie end to end. If a
 * serial hash starts the wave, the last lane is left for it. Few jobs take the half-width kernel,
 * which costs about as much as the hash alone. */
#include "mldsa_queue.h"

#if KECCAK_WAVES

static size_t left_of(const job_stream *stream, size_t count) {
    return count > stream->started ? count - stream->started : 0;
}

/* Of the jobs that are sure to be used, those that would fit a wave of so many steps. */
static size_t jobs_due(const keccak_queue *queue, size_t steps, const job_stream *awaited,
                       size_t count) {
    size_t due = 0;

    for (size_t i = 0; i < queue->stream_count; i++) {
        const job_stream *stream = queue->streams[i];
        if (!stream->may_be_wasted && stream->blocks <= steps) {
            due += left_of(stream, stream->limit);
        } else if (stream == awaited) {
            due += left_of(stream, count);
        }
    }
    return due;
}

static void enlist(keccak_queue *queue, job_stream *stream, size_t count, size_t room) {
    keccak_wave *wave = &queue->wave;
    const size_t first = wave->jobs, end = MIN(room, first + left_of(stream, count));

    if (first < end && stream->blocks <= wave->steps) {
        for (size_t way = first; way < end; way++) {
            seed_job(&queue->lanes[way], stream, queue->states + way, wave->ways);
        }
        wave->jobs = end;
        wave->pitch = stream->rate > wave->pitch ? stream->rate : wave->pitch;
    }
}

/* `leader` has a job to start. If it is awaited, its first `count` go first; else `count` is 0. */
static void launch(keccak_queue *queue, job_stream *leader, size_t count) {
    const keccak_kernels *kernels = queue->kernels;
    const size_t for_hash = count == 0, steps = leader->blocks;
    const size_t lanes = jobs_due(queue, steps, leader, count) + for_hash;
    const size_t ways = kernels->ways >> (kernels->half && 2 * lanes <= kernels->ways);

    queue->wave = (keccak_wave){.ways = ways, .steps = steps};
    memset(queue->states, 0, ways * sizeof queue->scalar_state);
    enlist(queue, leader, count, ways);
    for (size_t i = 0; i < queue->stream_count; i++) {
        enlist(queue, queue->streams[i], queue->streams[i]->limit, ways - for_hash);
    }
}

static void deliver(keccak_queue *queue, size_t way) {
    const keccak_wave *wave = &queue->wave;
    const uint8_t *run = (const uint8_t *)queue->runs[way];
    job_stream *stream = queue->lanes[way].stream;
    void *slot = queue->lanes[way].slot;
    size_t progress = 0;

    if (stream->consume_run && stream->rate == wave->pitch) {
        progress = stream->consume_run(stream, slot, run);
    } else {
        for (size_t i = 0; i < wave->steps && progress < stream->goal; i++) {
            progress = stream->consume(stream, slot, progress, run + i * wave->pitch);
        }
    }
    if (progress >= stream->goal) {
        return;
    }
    /* Unusually many candidates were rejected, so the job goes on alone. */
    copy_state(queue->scalar_state, 1, queue->states + way, wave->ways);
    while (progress < stream->goal) {
        queue->kernels->single(queue->scalar_state);
        progress = stream->consume(stream, slot, progress, (const uint8_t *)queue->scalar_state);
    }
}

static void step(keccak_queue *queue) {
    const keccak_kernels *kernels = queue->kernels;
    keccak_wave *wave = &queue->wave;
    uint64_t *blocks = queue->runs[0] + wave->done * wave->pitch / 8;

    if (wave->ways == kernels->ways) {
        kernels->batch(queue->states);
        kernels->runs(blocks, queue->states);
    } else {
        kernels->half(queue->states);
        kernels->half_runs(blocks, queue->states);
    }
    if (++wave->done == wave->steps) {
        for (size_t way = 0; way < wave->jobs; way++) {
            deliver(queue, way);
        }
        wave->jobs = 0;
    }
}

static void finish(keccak_queue *queue) {
    while (queue->wave.jobs) {
        step(queue);
    }
}

void asmloom_waves_wait(keccak_queue *queue, job_stream *stream, size_t count) {
    int is_needed = stream->started < count;

    for (size_t way = 0; way < queue->wave.jobs; way++) {
        is_needed |= queue->lanes[way].stream == stream && queue->lanes[way].job < count;
    }
    if (is_needed) {
        finish(queue);
    }
    while (stream->started < count) {
        launch(queue, stream, count);
        finish(queue);
    }
}

static inline void ride(keccak_queue *queue, uint64_t state[KECCAK_WORDS], size_t ways) {
    copy_state(queue->states + ways - 1, ways, state, 1);
    step(queue);
    copy_state(state, 1, queue->states + ways - 1, ways);
}

void asmloom_waves_permute(keccak_queue *queue, uint64_t state[KECCAK_WORDS]) {
    for (size_t i = 0; !queue->wave.jobs && i < queue->stream_count; i++) {
        if (queue->streams[i]->started < queue->streams[i]->limit) {
            launch(queue, queue->streams[i], 0);
        }
    }
    if (!queue->wave.jobs) {
        queue->kernels->single(state);
    } else if (queue->wave.ways == MAX_WAYS) {
        ride(queue, state, MAX_WAYS); /* a constant stride shortens the copies */
    } else if (queue->wave.ways == MAX_WAYS / 2) {
        ride(queue, state, MAX_WAYS / 2);
    } else {
        ride(queue, state, queue->wave.ways);
    }
}

#endif
