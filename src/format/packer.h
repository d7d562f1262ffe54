/* Turns a chunk's body into a framed chunk, compressed where that pays. Never allocates after
 * packer_open. */
#ifndef PROF_FORMAT_PACKER_H
#define PROF_FORMAT_PACKER_H

#include "../base/allocator.h"
#include "frame.h"

#define BODY_MAX_PARTS 8

/* What is worth searching a part for. Times hardly ever repeat, and the order of ops does at length
 * or not at all. */
enum repeats { REPEATS_ANY, REPEATS_LONG, REPEATS_NONE };

/* A body whose parts hold different kinds of bytes, and so compress better apart. */
struct body {
    const uint8_t *bytes;
    size_t size;
    size_t part_starts[BODY_MAX_PARTS]; /* of the parts after the first */
    size_t part_start_count;
    enum repeats repeats[BODY_MAX_PARTS + 1]; /* by part */
};

static inline struct body body_of(const uint8_t *start, const uint8_t *end) {
    return (struct body){.bytes = start, .size = (size_t)(end - start)};
}

struct chunk {
    const uint8_t *bytes; /* valid until the next packer_pack */
    size_t size;
};

struct packer {
    struct crc crc;
    uint8_t *memory; /* the compressor's workspace, then the chunk */
    size_t workspace_size;
    size_t memory_size;
    void *compressor;
};

INTERNAL bool packer_open(struct packer *packer, size_t max_body,
                          const struct allocator *allocator);
/* Also after a failed open. */
INTERNAL void packer_close(struct packer *packer, const struct allocator *allocator);
INTERNAL struct chunk packer_pack(struct packer *packer, enum chunk_kind kind, unsigned flags,
                                  const struct body *body, bool compress);

#endif
