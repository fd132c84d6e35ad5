/* Runs streams of jobs and long hashes through one queue, with nothing but the runtime.
 * A request is a `request`, and its reply a `reply`. SPDX-License-Identifier: MIT */
#include "platform.h"
#include "runtime_together.h"
#include "runtime_wipe.h"

enum { DATA_BYTES = 2048, STREAM_JOBS = 12, OUT_BYTES = 7 * 168 };

/* Inputs are pieces of `data`. */
typedef struct {
    uint32_t rate, padding, start, in_len, out_len;
} hash_request;

typedef struct {
    hash_request hash;
    uint32_t rows, columns, row_step, column_step, blocks, takes_runs;
} stream_request;

static struct {
    uint32_t stream_count, hash_count;
    stream_request streams[MAX_STREAMS];
    hash_request serial, hashes[MAX_TOGETHER];
    uint8_t data[DATA_BYTES];
} request;

static struct {
    uint8_t jobs[MAX_STREAMS][STREAM_JOBS][OUT_BYTES];
    uint8_t serial[OUT_BYTES], hashes[MAX_TOGETHER][OUT_BYTES];
} reply;

static size_t keep(const job_stream *stream, void *slot, size_t kept, const uint8_t *bytes,
                   size_t len) {
    len = MIN(len, stream->goal - kept);
    memcpy((uint8_t *)slot + kept, bytes, len);
    return kept + len;
}

static size_t keep_block(job_stream *stream, void *slot, size_t kept, const uint8_t *block) {
    return keep(stream, slot, kept, block, stream->input.rate);
}

static size_t keep_run(job_stream *stream, void *slot, const uint8_t *run) {
    return keep(stream, slot, 0, run, stream->blocks * stream->input.rate);
}

static job_stream stream_of(const stream_request *asked, void *slots) {
    const hash_request *hash = &asked->hash;
    return (job_stream){
        .input = short_input(hash->rate, (uint8_t)hash->padding, request.data + hash->start,
                             hash->in_len),
        .grid = grid_of(slots, OUT_BYTES, asked->columns, asked->columns, asked->rows),
        .row_step = asked->row_step,
        .column_step = asked->column_step,
        .consume = keep_block,
        .goal = hash->out_len,
        .limit = asked->rows * asked->columns,
        .blocks = asked->blocks,
        .consume_run = asked->takes_runs ? keep_run : NULL,
    };
}

/* Some of the input is absorbed before the hashes come together. */
static void start_hash(long_hash *one, keccak_queue *queue, const hash_request *asked,
                       uint8_t *out) {
    const uint8_t *in = request.data + asked->start;
    const size_t head = MIN(asked->in_len / 2, 75);

    *one = (long_hash){
        .in = in + head, .in_len = asked->in_len - head, .out = out, .out_len = asked->out_len};
    asmloom_sponge_init(&one->hash, asked->rate, (uint8_t)asked->padding);
    asmloom_sponge_absorb(&one->hash, queue, in, head);
}

void serve(void) {
    static keccak_queue queue;
    static job_stream streams[MAX_STREAMS];
    static long_hash serial, hashes[MAX_TOGETHER];

    for (;;) {
        platform_read(&request, sizeof request);
        memset(&reply, 0, sizeof reply);
        asmloom_queue_init(&queue);
        for (size_t i = 0; i < request.stream_count; i++) {
            streams[i] = stream_of(&request.streams[i], reply.jobs[i]);
            asmloom_queue_add(&queue, &streams[i]);
        }
        start_hash(&serial, &queue, &request.serial, reply.serial);
        asmloom_sponge_absorb(&serial.hash, &queue, serial.in, serial.in_len);
        for (size_t i = 0; i < request.hash_count; i++) {
            start_hash(&hashes[i], &queue, &request.hashes[i], reply.hashes[i]);
        }
        asmloom_hash_together(&queue, hashes, request.hash_count);
        for (size_t i = request.stream_count; i--;) {
            asmloom_queue_wait(&queue, &streams[i], streams[i].limit);
        }
        asmloom_sponge_finish(&serial.hash, &queue, serial.out, serial.out_len);
        asmloom_queue_wipe(&queue);
        platform_write(&reply, sizeof reply);
    }
}
