/* Text with a length, which may hold any bytes. */
#ifndef PROF_BASE_TEXT_H
#define PROF_BASE_TEXT_H

#include "base.h"

struct text {
    const char *bytes;
    size_t size;
};

static inline struct text text_of(const char *string) {
    return (struct text){string, strlen(string)};
}

/* At most `most` bytes, cut before a character and not within one. */
static inline struct text text_cut(struct text text, size_t most) {
    if (text.size <= most)
        return text;
    text.size = most;
    for (int back = 0; text.size && back < 3 && ((uint8_t)text.bytes[text.size] & 0xc0) == 0x80;
         back++)
        text.size--;
    return text;
}

static inline struct text text_within(const char *string, size_t most) {
    return text_cut((struct text){string, strnlen(string, most + 1)}, most);
}

static inline uint64_t text_hash(struct text text) {
    return hash_bytes(text.bytes, text.size);
}

/* For names that people type: ASCII case, and spaces at the ends, make no difference. */
static inline uint64_t text_loose_hash(struct text text) {
    uint64_t hash = 0;
    while (text.size && text.bytes[text.size - 1] == ' ')
        text.size--;
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t byte = (uint8_t)text.bytes[i];
        if (hash || byte != ' ')
            hash = hash_u64(hash + (byte >= 'A' && byte <= 'Z' ? byte + 32U : byte));
    }
    return hash;
}

/* Cuts the text to fit, and fills the rest with NULs. */
static inline void text_store(char *array, size_t size, struct text text) {
    const struct text kept = text_cut(text, size - 1);
    if (kept.size)
        memcpy(array, kept.bytes, kept.size);
    memset(array + kept.size, 0, size - kept.size);
}

/* The string in an array, which may fill it. */
#define TEXT_IN(array) ((struct text){array, strnlen(array, sizeof(array))})

#endif
