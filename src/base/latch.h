/* A value that one thread writes and any other reads without a lock. It is kept twice and written
 * in turn, so a writer that is held up, or dies, keeps no reader from the latest whole value. */
#ifndef PROF_BASE_LATCH_H
#define PROF_BASE_LATCH_H

#include "base.h"

#define LATCH_TRIES 1000

/* All zero holds a value of all zeros, at version 0. The type's size is a multiple of 4. */
#define LATCH(type)                                             \
    struct {                                                    \
        uint32_t version;                                       \
        uint32_t copies[2 * (sizeof(type) / sizeof(uint32_t))]; \
    }

#define LATCH_WRITE(latch, value) \
    latch_write(&(latch)->version, (latch)->copies, value, sizeof((latch)->copies) / 2)
/* Returns the value's version. */
#define LATCH_READ(latch, value) \
    latch_read(&(latch)->version, (latch)->copies, value, sizeof((latch)->copies) / 2)

/* The releases here pair with the acquires in latch_read. */
static inline void latch_write(uint32_t *version, uint32_t *copies, const void *value,
                               size_t size) {
    const uint32_t next = LOAD_RELAXED(version) + 1;
    uint32_t *to = copies + next % 2 * size / sizeof *to;
    for (size_t done = 0; done < size; done += sizeof *to) {
        uint32_t word;
        memcpy(&word, (const uint8_t *)value + done, sizeof word);
        STORE_RELEASE(to++, word);
    }
    STORE_RELEASE(version, next);
}

/* Gives zeros and version 0 if the writer overtakes it every time. */
static inline uint32_t latch_read(const uint32_t *version, const uint32_t *copies, void *value,
                                  size_t size) {
    for (int tries = 0; tries < LATCH_TRIES; tries++) {
        const uint32_t seen = LOAD_ACQUIRE(version);
        const uint32_t *from = copies + seen % 2 * size / sizeof *from;
        for (size_t done = 0; done < size; done += sizeof *from) {
            const uint32_t word = LOAD_ACQUIRE(from++);
            memcpy((uint8_t *)value + done, &word, sizeof word);
        }
        if (LOAD_RELAXED(version) == seen)
            return seen;
    }
    memset(value, 0, size);
    return 0;
}

#endif
