/* Buffers the input and takes chunks off it. */
#include "source.h"

#include "../format/bytes.h"

#include <errno.h>
#include <stdlib.h>
#include <zstd.h>

#define READ_SIZE (128 * KIB)
#define BUFFER_SIZE (CHUNK_HEADER_SIZE + CHUNK_MAX_SIZE + READ_SIZE)

static size_t available(const struct source *source) {
    return source->end - source->start;
}

static uint64_t offset_of_next(const struct source *source) {
    return source->outcome->capture.bytes_read - available(source);
}

/* Whether `size` bytes can be had at `start`. */
static bool fill(struct source *source, size_t size) {
    if (available(source) < size && !source->at_end) {
        memmove(source->buffer, source->buffer + source->start, available(source));
        source->end -= source->start;
        source->start = 0;
    }
    while (available(source) < size && !source->at_end) {
        const ptrdiff_t got = source->read(source->user, source->buffer + source->end, READ_SIZE);
        source->at_end = got <= 0;
        if (got < 0)
            return outcome_fail(source->outcome, PROF_ERR_IO, "cannot read: %s", strerror(errno));
        source->end += (size_t)got;
        source->outcome->capture.bytes_read += (uint64_t)got;
    }
    return available(source) >= size;
}

static bool starts_with(const struct source *source, const char *prefix, size_t size) {
    return available(source) >= size && memcmp(source->buffer + source->start, prefix, size) == 0;
}

static const char *why_not_a_capture(const struct source *source) {
    if (!available(source))
        return "the file is empty";
    if (available(source) < FILE_MAGIC_SIZE && starts_with(source, FILE_MAGIC, available(source)))
        return "it ends within its first 8 bytes";
    if (starts_with(source, BOX_MAGIC, BOX_MAGIC_SIZE))
        return "it is a black box; prof recover makes a capture of it";
    if (starts_with(source, FILE_MAGIC, strlen("\x89PROF")))
        return "its line ends were converted; copy it as a binary file";
    if (starts_with(source, "\x1f\x8b", 2) || starts_with(source, "\x28\xb5\x2f\xfd", 4) ||
        starts_with(source, "PK\x03\x04", 4))
        return "it is compressed or an archive; unpack it first";
    return "it does not begin like a file from prof_dump or PROF_OUTPUT";
}

INTERNAL bool source_open(struct source *source, prof_read_fn read, void *user,
                          struct outcome *outcome) {
    struct file_header header;
    bool sound;
    source->read = read;
    source->user = user;
    source->outcome = outcome;
    source->buffer = malloc(BUFFER_SIZE);
    source->decompressor = ZSTD_createDCtx();
    if (!source->buffer || !source->decompressor)
        return outcome_no_memory(outcome);
    crc_init(&source->crc);
    sound = fill(source, FILE_HEADER_SIZE);
    if (!starts_with(source, FILE_MAGIC, FILE_MAGIC_SIZE))
        return outcome_fail(outcome, PROF_ERR_NOT_A_CAPTURE, "not a capture: %s",
                            why_not_a_capture(source));
    if (!sound) {
        source->start = source->end;
        return outcome->status == PROF_OK;
    }
    sound = file_header_take(source->buffer, &header, &source->crc);
    if (header.lowest_reader > FORMAT_VERSION)
        return outcome_fail(outcome, PROF_ERR_TOO_NEW,
                            "needs format %u, this prof reads up to %u; update prof%s",
                            header.lowest_reader, FORMAT_VERSION,
                            sound ? "" : " (or the file's header is damaged)");
    if (!sound)
        outcome_damage(outcome, 0);
    source->header = header;
    outcome->capture.format_version = header.version;
    source->start = FILE_HEADER_SIZE;
    return true;
}

INTERNAL void source_close(struct source *source) {
    free(source->buffer);
    ZSTD_freeDCtx(source->decompressor);
}

INTERNAL bool source_next(struct source *source, struct source_chunk *chunk) {
    bool in_damage = false;
    while (fill(source, CHUNK_HEADER_SIZE)) {
        size_t size = 1;
        chunk->offset = offset_of_next(source);
        if (chunk_header_take(source->buffer + source->start, &chunk->header, &source->crc)) {
            size = CHUNK_HEADER_SIZE + (size_t)chunk->header.stored_size;
            if (!fill(source, size))
                break;
            chunk->stored = source->buffer + source->start + CHUNK_HEADER_SIZE;
            if (crc_of(&source->crc, chunk->stored, chunk->header.stored_size) ==
                chunk->header.body_crc) {
                source->start += size;
                return true;
            }
            in_damage = false;
        }
        if (!in_damage)
            outcome_damage(source->outcome, chunk->offset);
        in_damage = true;
        source->start += size;
    }
    return false;
}

INTERNAL bool source_unpack(struct source *source, const struct source_chunk *chunk,
                            uint8_t *body) {
    const struct chunk_header *header = &chunk->header;
    if (header->codec == CODEC_NONE && header->stored_size == header->raw_size) {
        put_bytes(body, chunk->stored, header->raw_size);
        return true;
    }
    if (header->codec > CODEC_ZSTD)
        return outcome_too_new(source->outcome, "codec", header->codec);
    return (header->codec == CODEC_ZSTD &&
            ZSTD_decompressDCtx(source->decompressor, body, header->raw_size, chunk->stored,
                                header->stored_size) == header->raw_size) ||
           outcome_damage(source->outcome, chunk->offset);
}

INTERNAL void source_expect_end(struct source *source) {
    if (fill(source, 1))
        outcome_damage(source->outcome, offset_of_next(source));
}
