/* Fields of any width, and masks, without a branch on their values. */
#ifndef ASMLOOM_RUNTIME_BITS_H
#define ASMLOOM_RUNTIME_BITS_H

#include "runtime_common.h"

static inline uint32_t load32(const uint8_t *in) {
    uint32_t value;
    memcpy(&value, in, sizeof value);
    return value;
}

typedef struct {
    const uint8_t *next;
    uint32_t held;
    unsigned count;
} bit_reader;

typedef struct {
    uint8_t *next;
    uint32_t held;
    unsigned count;
} bit_writer;

static inline int32_t read_bits(bit_reader *reader, unsigned bits) {
    for (; reader->count < bits; reader->count += 8) {
        reader->held |= (uint32_t)*reader->next++ << reader->count;
    }
    const uint32_t value = reader->held & ((1U << bits) - 1);
    reader->held >>= bits;
    reader->count -= bits;
    return (int32_t)value;
}

static inline void write_bits(bit_writer *writer, int32_t value, unsigned bits) {
    writer->held |= ((uint32_t)value & ((1U << bits) - 1)) << writer->count;
    for (writer->count += bits; writer->count >= 8; writer->count -= 8) {
        *writer->next++ = (uint8_t)writer->held;
        writer->held >>= 8;
    }
}

/* x, of which the compiler then knows nothing: it cannot turn a mask's uses into branches. */
static inline uint32_t opaque(uint32_t x) {
#if defined(__GNUC__)
    __asm__("" : "+r"(x));
#endif
    return x;
}

/* -1 if x < 0, else 0. */
static inline int32_t negative(int32_t x) {
    return (int32_t)opaque((uint32_t)(x >> 31));
}

/* -x if the lowest of `signs` is set, else x. */
static inline int32_t with_sign(int32_t x, uint32_t signs) {
    const int32_t mask = (int32_t)opaque(0 - (signs & 1));
    return (x ^ mask) - mask;
}

static inline uint32_t differ(const uint8_t *a, const uint8_t *b, size_t len) {
    uint32_t difference = 0;
    for (size_t i = 0; i < len; i++) {
        difference |= (uint32_t)(a[i] ^ b[i]);
    }
    return difference;
}

#endif
