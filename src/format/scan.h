/* Reads a cursor's varints through a bare pointer, for a hot loop. The pointer lies past the
 * cursor's end once that has run out, and must not be read from again. */
#ifndef PROF_FORMAT_SCAN_H
#define PROF_FORMAT_SCAN_H

#include "bytes.h"

/* So many bytes after the cursor's end have to be readable. */
#define SCAN_SLACK 2

struct scanned {
    const uint8_t *at;
    uint64_t value;
};

static inline struct scanned scan_long(const uint8_t *at, const uint8_t *end) {
    struct cursor in = {at, end, false};
    const uint64_t value = take_varint(&in);
    return (struct scanned){in.overrun ? end + 1 : in.at, value};
}

/* For values whose length, one byte or two, is hard to predict. */
HOT_INLINE uint64_t scan_short(const uint8_t **at, const struct cursor *cursor) {
    const uint64_t low = (*at)[0];
    const uint64_t high = (*at)[1] & (0 - (low >> 7));
    if (UNLIKELY(high >= 0x80)) {
        const struct scanned scanned = scan_long(*at, cursor->end);
        *at = scanned.at;
        return scanned.value;
    }
    *at += 1 + (low >> 7);
    return (low & 0x7f) | high << 7;
}

/* For values that mostly take one byte. */
HOT_INLINE uint64_t scan_small(const uint8_t **at, const struct cursor *cursor) {
    return LIKELY(**at < 0x80) ? *(*at)++ : scan_short(at, cursor);
}

/* Moves the cursor to where the pointer has come. */
static inline void scan_finish(struct cursor *cursor, const uint8_t *at) {
    cursor->overrun |= at > cursor->end;
    cursor->at = cursor->overrun ? cursor->end : at;
}

#endif
