/* CRC-32, as in zlib and PNG, eight bytes at a time. */
#ifndef PROF_FORMAT_CRC_H
#define PROF_FORMAT_CRC_H

#include "../base/base.h"

struct crc {
    uint32_t table[8][256];
};

static inline void crc_init(struct crc *crc) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t value = byte;
        for (int bit = 0; bit < 8; bit++)
            value = value >> 1 ^ (value & 1 ? 0xedb88320U : 0);
        crc->table[0][byte] = value;
    }
    for (int slice = 1; slice < 8; slice++)
        for (int byte = 0; byte < 256; byte++) {
            const uint32_t before = crc->table[slice - 1][byte];
            crc->table[slice][byte] = before >> 8 ^ crc->table[0][before & 0xff];
        }
}

static inline uint32_t crc_of(const struct crc *crc, const uint8_t *data, size_t size) {
    const uint32_t(*table)[256] = crc->table;
    uint32_t value = 0xffffffffU;
    for (; size >= 8; data += 8, size -= 8)
        value = table[7][(value ^ data[0]) & 0xff] ^ table[6][(value >> 8 ^ data[1]) & 0xff] ^
                table[5][(value >> 16 ^ data[2]) & 0xff] ^ table[4][value >> 24 ^ data[3]] ^
                table[3][data[4]] ^ table[2][data[5]] ^ table[1][data[6]] ^ table[0][data[7]];
    for (; size; data++, size--)
        value = value >> 8 ^ table[0][(value ^ *data) & 0xff];
    return ~value;
}

#endif
