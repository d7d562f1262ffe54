/* The framing of a capture: the file's header and each chunk's. */
#ifndef PROF_FORMAT_FRAME_H
#define PROF_FORMAT_FRAME_H

#include "crc.h"
#include "format.h"

struct file_header {
    uint16_t version;
    uint16_t lowest_reader;
};

struct chunk_header {
    uint8_t kind;
    uint8_t codec;
    uint16_t flags;
    uint32_t stored_size;
    uint32_t raw_size;
    uint32_t body_crc;
};

INTERNAL void file_header_put(uint8_t bytes[FILE_HEADER_SIZE], struct file_header header,
                              const struct crc *crc);
/* Fills in the header, and returns whether its checksum holds. The magic is not checked. */
INTERNAL bool file_header_take(const uint8_t bytes[FILE_HEADER_SIZE], struct file_header *header,
                               const struct crc *crc);

INTERNAL void chunk_header_put(uint8_t bytes[CHUNK_HEADER_SIZE], const struct chunk_header *header,
                               const struct crc *crc);
/* False unless the sync word, the checksum and the sizes are sound. */
INTERNAL bool chunk_header_take(const uint8_t bytes[CHUNK_HEADER_SIZE], struct chunk_header *header,
                                const struct crc *crc);

#endif
