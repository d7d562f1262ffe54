/* Integers, text and length-prefixed records in and out of bytes. */
#ifndef PROF_FORMAT_BYTES_H
#define PROF_FORMAT_BYTES_H

#include "../base/text.h"

#define VARINT_MAX 10

/* ---- Writing. The caller has made room; each call returns the end of what it wrote. ---- */

HOT_INLINE uint8_t *put_varint(uint8_t *at, uint64_t value) {
    while (value >= 0x80) {
        *at++ = (uint8_t)(value | 0x80);
        value >>= 7;
    }
    *at++ = (uint8_t)value;
    return at;
}

/* put_varint for values whose length, one byte or two, is hard to predict. It may write one byte
 * past the end. */
HOT_INLINE uint8_t *put_short_varint(uint8_t *at, uint64_t value) {
    const unsigned more = value >= 0x80;
    if (UNLIKELY(value >= 0x4000))
        return put_varint(at, value);
    at[0] = (uint8_t)(value | more << 7);
    at[1] = (uint8_t)(value >> 7);
    return at + 1 + more;
}

static inline uint8_t *put_fixed(uint8_t *at, uint64_t value, unsigned size) {
    for (unsigned i = 0; i < size; i++)
        *at++ = (uint8_t)(value >> 8 * i);
    return at;
}

static inline uint8_t *put_bytes(uint8_t *at, const void *data, size_t size) {
    if (size)
        memcpy(at, data, size);
    return at + size;
}

static inline uint8_t *put_text(uint8_t *at, struct text text) {
    return put_bytes(put_varint(at, text.size), text.bytes, text.size);
}

/* Makes a record of the fields from `start` to `end`, by moving them up behind their length. */
static inline uint8_t *put_record(uint8_t *start, const uint8_t *end) {
    const size_t size = (size_t)(end - start);
    uint8_t length[VARINT_MAX];
    const size_t length_size = (size_t)(put_varint(length, size) - length);
    memmove(start + length_size, start, size);
    return put_bytes(start, length, length_size) + size;
}

static inline uint64_t zigzag(uint64_t value) {
    return value << 1 ^ (0 - (value >> 63));
}

static inline uint64_t unzigzag(uint64_t value) {
    return value >> 1 ^ (0 - (value & 1));
}

/* ---- Reading. Past the end, a cursor gives zeros and is marked as overrun. ---- */

struct cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool overrun;
};

static inline struct cursor cursor_over(const uint8_t *data, size_t size) {
    return (struct cursor){data, data + size, false};
}

static inline size_t cursor_left(const struct cursor *cursor) {
    return (size_t)(cursor->end - cursor->at);
}

HOT_INLINE uint8_t take_byte(struct cursor *cursor) {
    if (LIKELY(cursor->at != cursor->end))
        return *cursor->at++;
    cursor->overrun = true;
    return 0;
}

HOT_INLINE uint64_t take_varint(struct cursor *cursor) {
    uint8_t byte = take_byte(cursor);
    uint64_t value = byte & 0x7fU;
    for (unsigned shift = 7; byte >= 0x80; shift += 7) {
        if (UNLIKELY(shift > 63)) {
            cursor->overrun = true;
            return 0;
        }
        byte = take_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
    }
    return value;
}

/* A field at the end of a record, which is 0 if it is left out. */
static inline uint64_t take_optional(struct cursor *cursor) {
    return cursor_left(cursor) ? take_varint(cursor) : 0;
}

static inline uint64_t take_fixed(struct cursor *cursor, unsigned size) {
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)take_byte(cursor) << 8 * i;
    return value;
}

/* The next `size` bytes, as a cursor of their own. */
static inline struct cursor take_part(struct cursor *cursor, uint64_t size) {
    struct cursor part = {cursor->at, cursor->at, true};
    if (cursor->overrun || size > cursor_left(cursor)) {
        cursor->at = cursor->end;
        cursor->overrun = true;
        return part;
    }
    part = cursor_over(cursor->at, (size_t)size);
    cursor->at = part.end;
    return part;
}

/* A record's fields. Those that the caller does not take are skipped. */
static inline struct cursor take_record(struct cursor *cursor) {
    const uint64_t size = take_varint(cursor);
    return take_part(cursor, size);
}

static inline struct text take_text(struct cursor *cursor) {
    const struct cursor part = take_record(cursor);
    return (struct text){(const char *)part.at, cursor_left(&part)};
}

static inline struct text take_optional_text(struct cursor *cursor) {
    return cursor_left(cursor) ? take_text(cursor) : text_of("");
}

#endif
