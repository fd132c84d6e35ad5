/* The harness as a process, with guard pages and threads. SPDX-License-Identifier: MIT */
#define _DEFAULT_SOURCE
#include "platform.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* A guard is a whole number of pages on every system. The alarm ends a call that hangs. */
enum { GUARD_BYTES = 64 * 1024, STRIDE = GUARD_BYTES + SLOT_BYTES, PATIENCE_SECONDS = 120 };

typedef struct {
    pthread_t thread;
    void (*job)(size_t);
    size_t index;
} worker;

static uint8_t *arena;
static pthread_barrier_t starting_line;

static void require(bool condition, const char *step) {
    if (!condition) {
        perror(step);
        exit(EXIT_FAILURE);
    }
}

void platform_read(void *bytes, size_t len) {
    require(fflush(stdout) == 0, "fflush");
    if (fread(bytes, 1, len, stdin) != len) {
        exit(EXIT_SUCCESS);
    }
}

void platform_write(const void *bytes, size_t len) {
    require(fwrite(bytes, 1, len, stdout) == len, "fwrite");
}

static uint8_t *protect(size_t slot, int access) {
    uint8_t *start = arena + slot * STRIDE + GUARD_BYTES;
    require(mprotect(start, SLOT_BYTES, access) == 0, "mprotect");
    return start;
}

uint8_t *platform_open_slot(size_t slot) {
    return protect(slot, PROT_READ | PROT_WRITE);
}

void platform_make_read_only(size_t slot) {
    protect(slot, PROT_READ);
}

static void *work(void *argument) {
    const worker *self = argument;
    pthread_barrier_wait(&starting_line);
    self->job(self->index);
    return NULL;
}

void platform_run(void (*job)(size_t), size_t count) {
    worker workers[MAX_JOBS];
    alarm(PATIENCE_SECONDS);
    require(pthread_barrier_init(&starting_line, NULL, (unsigned)count) == 0, "barrier");
    for (size_t i = 1; i < count; i++) {
        workers[i] = (worker){.job = job, .index = i};
        require(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0, "thread");
    }
    work(&(worker){.job = job, .index = 0});
    for (size_t i = 1; i < count; i++) {
        pthread_join(workers[i].thread, NULL);
    }
    pthread_barrier_destroy(&starting_line);
    alarm(0);
}

int main(void) {
    size_t bytes = (size_t)SLOTS * STRIDE + GUARD_BYTES;
    arena = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(arena != MAP_FAILED, "mmap");
    serve();
}
