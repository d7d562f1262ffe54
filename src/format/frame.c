/* Headers in and out of bytes. */
#include "frame.h"

#include "bytes.h"

INTERNAL void file_header_put(uint8_t bytes[FILE_HEADER_SIZE], struct file_header header,
                              const struct crc *crc) {
    uint8_t *at = put_bytes(bytes, FILE_MAGIC, FILE_MAGIC_SIZE);
    at = put_fixed(at, header.version, 2);
    at = put_fixed(at, header.lowest_reader, 2);
    put_fixed(at, crc_of(crc, bytes, FILE_HEADER_SIZE - 4), 4);
}

INTERNAL bool file_header_take(const uint8_t bytes[FILE_HEADER_SIZE], struct file_header *header,
                               const struct crc *crc) {
    struct cursor in = cursor_over(bytes + FILE_MAGIC_SIZE, FILE_HEADER_SIZE - FILE_MAGIC_SIZE);
    header->version = (uint16_t)take_fixed(&in, 2);
    header->lowest_reader = (uint16_t)take_fixed(&in, 2);
    return take_fixed(&in, 4) == crc_of(crc, bytes, FILE_HEADER_SIZE - 4);
}

INTERNAL void chunk_header_put(uint8_t bytes[CHUNK_HEADER_SIZE], const struct chunk_header *header,
                               const struct crc *crc) {
    uint8_t *at = put_bytes(bytes, CHUNK_SYNC_WORD, CHUNK_SYNC_WORD_SIZE);
    at = put_fixed(at, header->kind, 1);
    at = put_fixed(at, header->codec, 1);
    at = put_fixed(at, header->flags, 2);
    at = put_fixed(at, header->stored_size, 4);
    at = put_fixed(at, header->raw_size, 4);
    at = put_fixed(at, header->body_crc, 4);
    put_fixed(at, crc_of(crc, bytes, CHUNK_HEADER_SIZE - 4), 4);
}

INTERNAL bool chunk_header_take(const uint8_t bytes[CHUNK_HEADER_SIZE], struct chunk_header *header,
                                const struct crc *crc) {
    struct cursor in =
        cursor_over(bytes + CHUNK_SYNC_WORD_SIZE, CHUNK_HEADER_SIZE - CHUNK_SYNC_WORD_SIZE);
    if (memcmp(bytes, CHUNK_SYNC_WORD, CHUNK_SYNC_WORD_SIZE) != 0)
        return false;
    header->kind = (uint8_t)take_fixed(&in, 1);
    header->codec = (uint8_t)take_fixed(&in, 1);
    header->flags = (uint16_t)take_fixed(&in, 2);
    header->stored_size = (uint32_t)take_fixed(&in, 4);
    header->raw_size = (uint32_t)take_fixed(&in, 4);
    header->body_crc = (uint32_t)take_fixed(&in, 4);
    return take_fixed(&in, 4) == crc_of(crc, bytes, CHUNK_HEADER_SIZE - 4) &&
           header->stored_size <= CHUNK_MAX_SIZE && header->raw_size <= CHUNK_MAX_SIZE &&
           header->raw_size <= header->stored_size * CHUNK_MOST_EXPANSION;
}
