/* A capture's bytes as a sequence of sound chunks: checks them, finds the next one after damage,
 * and decompresses them. */
#ifndef PROF_READ_SOURCE_H
#define PROF_READ_SOURCE_H

#include "../format/frame.h"
#include "outcome.h"

struct source {
    prof_read_fn read;
    void *user;
    struct outcome *outcome;
    struct file_header header;
    uint8_t *buffer;
    size_t start, end; /* of the bytes in it that are yet to be used */
    bool at_end;
    void *decompressor;
    struct crc crc;
};

struct source_chunk {
    struct chunk_header header;
    uint64_t offset;
    const uint8_t *stored; /* valid until the next source_next */
};

/* Reads the file's header. Close the source whatever the result. */
INTERNAL bool source_open(struct source *source, prof_read_fn read, void *user,
                          struct outcome *outcome);
INTERNAL void source_close(struct source *source);
/* False at the end of the bytes, or after a failure. */
INTERNAL bool source_next(struct source *source, struct source_chunk *chunk);
/* Fills `body` with header.raw_size bytes. False if the chunk is damaged, or after a failure. */
INTERNAL bool source_unpack(struct source *source, const struct source_chunk *chunk, uint8_t *body);
/* Reports any further bytes as damage. */
INTERNAL void source_expect_end(struct source *source);

#endif
