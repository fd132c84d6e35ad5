/* All that the harness needs from the machine it runs on. SPDX-License-Identifier: MIT */
#ifndef PLATFORM_H
#define PLATFORM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* driver.py has the same SLOT_BYTES. Each job needs a stack somewhat over PAINTED_BYTES. */
enum { SLOTS = 16, SLOT_BYTES = 128 * 1024, MAX_JOBS = 4, PAINTED_BYTES = 256 * 1024 };

/* Ends the program when the input ends. */
void platform_read(void *bytes, size_t len);
void platform_write(const void *bytes, size_t len);

/* SLOT_BYTES of writable memory, 64-byte aligned, between guard pages where there are pages. */
uint8_t *platform_open_slot(size_t slot);
void platform_make_read_only(size_t slot);

/* Runs job(0) to job(count - 1), all at once where there are threads. */
void platform_run(void (*job)(size_t), size_t count);

/* The harness's main loop, for the platform to call. */
void serve(void);

#endif
