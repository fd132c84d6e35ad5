/* One process of the benchmark: `measure INPUTS` prints lines of "set operation name ticks".
 * SPDX-License-Identifier: MIT */
#define _GNU_SOURCE
#include "implementations.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Implementations take turns a block at a time: long enough to run from a warm instruction cache,
 * short enough that all of them meet the same clock speed and the same neighbours. */
enum { BLOCK = 20 };
enum { SETS = 3, PASSES = 5 };

typedef struct {
    sample expected;
    uint64_t best[OPERATIONS][IMPLEMENTATIONS];
} input;

static const char *const operation_names[OPERATIONS] = {"keygen", "sign", "verify"};

const uint8_t *pqclean_randomness;

/* The linker sends PQClean's calls here, in place of the system's random source. */
int __wrap_PQCRYPTO_RUST_randombytes(uint8_t *out, size_t len) {
    memcpy(out, pqclean_randomness, len);
    return 0;
}

static void require(bool condition, const char *complaint) {
    if (!condition) {
        fprintf(stderr, "%s\n", complaint);
        exit(2);
    }
}

static void check(bool condition, const parameter_set *set, operation op,
                  const implementation *subject, const char *complaint) {
    if (!condition) {
        fprintf(stderr, "%s %s: %s %s\n", set->name, operation_names[op], subject->name, complaint);
        exit(1);
    }
}

static void stay_on_this_core(void) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    require(sched_setaffinity(0, sizeof cores, &cores) == 0, "cannot pin the process to a core");
}

static uint64_t ticks(void) {
    __builtin_ia32_lfence();
    uint64_t now = __builtin_ia32_rdtsc();
    __builtin_ia32_lfence();
    return now;
}

/* Never seeded, so that every process signs the same messages in the same number of attempts. */
static void fill(uint8_t *bytes, size_t len) {
    for (size_t i = 0; i < len; i++) {
        bytes[i] = (uint8_t)(random() >> 8);
    }
}

static void make_input(const parameter_set *set, input *in) {
    const implementation *first = &set->implementations[0];
    sample *s = &in->expected;
    memset(s, 0, sizeof *s);
    fill(s->seed, sizeof s->seed);
    fill(s->rnd, sizeof s->rnd);
    fill(s->msg, sizeof s->msg);
    for (operation op = KEYGEN; op <= SIGN; op++) {
        check(first->run[op](s), set, op, first, "failed");
    }
    memset(in->best, 0xff, sizeof in->best);
}

static void prepare(const parameter_set *set, operation op, const implementation *subject,
                    sample *s) {
    if (subject->prepare[op]) {
        check(subject->prepare[op](s), set, op, subject, "could not prepare its key");
    }
}

/* Works on a copy, so that every call finds its inputs in the cache and at the same address. */
static uint64_t time_call(const parameter_set *set, operation op, const implementation *subject,
                          const sample *expected) {
    static sample s;
    memcpy(&s, expected, sizeof s);
    if (op == KEYGEN) {
        memset(s.keys, 0, set->keys_bytes);
    } else if (op == SIGN) {
        memset(s.sig, 0, set->sig_bytes);
    }
    prepare(set, op, subject, &s);

    uint64_t start = ticks();
    bool succeeded = subject->run[op](&s);
    uint64_t elapsed = ticks() - start;

    check(succeeded, set, op, subject, "failed");
    check(memcmp(s.keys, expected->keys, sizeof s.keys) == 0 &&
              memcmp(s.sig, expected->sig, sizeof s.sig) == 0,
          set, op, subject, "differs from libcrux");
    return elapsed;
}

/* Each pass starts with another implementation and input, so no call is always the cold one. */
static void time_block(const parameter_set *set, operation op, size_t pass, input *block,
                       size_t count) {
    for (size_t turn = 0; turn < IMPLEMENTATIONS; turn++) {
        size_t who = (turn + pass) % IMPLEMENTATIONS;
        const implementation *subject = &set->implementations[who];
        for (size_t i = 0; subject->run[op] && i < count; i++) {
            input *in = &block[(i + pass) % count];
            uint64_t elapsed = time_call(set, op, subject, &in->expected);
            if (elapsed < in->best[op][who]) {
                in->best[op][who] = elapsed;
            }
        }
    }
}

static void check_rejection(const parameter_set *set, const sample *valid) {
    sample altered = *valid;
    altered.msg[0] ^= 1;
    for (size_t who = 0; who < IMPLEMENTATIONS; who++) {
        const implementation *subject = &set->implementations[who];
        prepare(set, VERIFY, subject, &altered);
        check(!subject->run[VERIFY](&altered), set, VERIFY, subject, "accepts an altered message");
    }
}

static void report(const parameter_set *set, operation op, const input *inputs, size_t count) {
    for (size_t who = 0; who < IMPLEMENTATIONS; who++) {
        const implementation *subject = &set->implementations[who];
        if (!subject->run[op]) {
            continue;
        }
        uint64_t total = 0;
        for (size_t i = 0; i < count; i++) {
            total += inputs[i].best[op][who];
        }
        printf("%s %s %s %.1f\n", set->name, operation_names[op], subject->name,
               (double)total / (double)count);
    }
}

static input *make_inputs(const parameter_set *set, size_t count) {
    input *inputs = aligned_alloc(_Alignof(input), count * sizeof(input));
    require(inputs != NULL, "not enough memory: use fewer inputs");
    for (size_t i = 0; i < count; i++) {
        make_input(set, &inputs[i]);
    }
    check_rejection(set, &inputs[0].expected);
    return inputs;
}

static void time_pass(const parameter_set *set, size_t pass, input *inputs, size_t count) {
    for (operation op = KEYGEN; op < OPERATIONS; op++) {
        for (size_t at = 0; at < count; at += BLOCK) {
            time_block(set, op, pass, &inputs[at], count - at < BLOCK ? count - at : BLOCK);
        }
    }
}

int main(int argc, char **argv) {
    size_t count = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
    require(count > 0, "usage: measure INPUTS");
    require(__builtin_cpu_supports("avx2"), "the peers need a processor with AVX2");
    stay_on_this_core();

    const parameter_set *sets[SETS] = {&mldsa44, &mldsa65, &mldsa87};
    input *inputs[SETS];
    for (size_t i = 0; i < SETS; i++) {
        inputs[i] = make_inputs(sets[i], count);
    }
    /* Passes are outermost, so that one busy spell on the machine cannot spoil all five. */
    for (size_t pass = 0; pass < PASSES; pass++) {
        for (size_t i = 0; i < SETS; i++) {
            time_pass(sets[i], pass, inputs[i], count);
        }
    }
    for (size_t i = 0; i < SETS; i++) {
        for (operation op = KEYGEN; op < OPERATIONS; op++) {
            report(sets[i], op, inputs[i], count);
        }
        free(inputs[i]);
    }
    return 0;
}
