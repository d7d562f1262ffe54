/* What the collector keeps about one thread between chunks: above all, its open blocks. */
#ifndef PROF_REGION_STREAM_H
#define PROF_REGION_STREAM_H

#include "../format/format.h"
#include "ring.h"

#define SHALLOW_DEPTH 32

/* A block that has begun; or a ghost, which stands for bare blocks whose begins were lost and
 * takes their ends. */
struct open_block {
    uint64_t end_word; /* of the record that ends it; 0 in a ghost */
    union {
        uint64_t ticks;
        uint64_t ghosts;
    };
    union {
        uint32_t site;
        enum loss_cause ghost_cause;
    };
    uint32_t position; /* of the record that began it, or of the gap */
};

struct stream {
    uint64_t id; /* 0 while the ring has none */
    uint64_t sequence;
    uint64_t events, lost;
    uint64_t dropped, nested; /* how much of the ring's counts `lost` includes */
    uint64_t ticks;           /* of its latest op */
    uint32_t tid;
    uint32_t name_version;
    char name[THREAD_NAME_SIZE];

    /* stack[0] is a floor that no record ends. One ghost fits above `ceiling`. */
    struct open_block *stack, *top, *ceiling;
    struct open_block shallow[SHALLOW_DEPTH + 2];
};

#define DEEP_STACK_SIZE ((FORMAT_MAX_DEPTH + 2) * sizeof(struct open_block))

static inline void stream_open(struct stream *stream, uint64_t id, uint32_t tid, uint64_t ticks) {
    *stream = (struct stream){.id = id, .ticks = ticks, .tid = tid};
    stream->stack = stream->top = stream->shallow;
    stream->ceiling = stream->shallow + SHALLOW_DEPTH;
}

/* Also for one that is closed, or all zero. */
static inline void stream_close(struct stream *stream) {
    if (stream->stack != stream->shallow)
        os_unmap(stream->stack, DEEP_STACK_SIZE);
    stream->stack = NULL;
    stream->id = 0;
}

static inline bool stream_top_is_ghost(const struct stream *stream) {
    return !stream->top->end_word && stream->top != stream->stack;
}

/* Whether one more block fits, on a larger stack if need be. */
static inline bool stream_has_room(struct stream *stream) {
    if (stream->top >= stream->ceiling && stream->stack == stream->shallow) {
        struct open_block *deep = os_map(DEEP_STACK_SIZE);
        if (deep) {
            memcpy(deep, stream->shallow, sizeof stream->shallow);
            stream->top = deep + (stream->top - stream->stack);
            stream->stack = deep;
            stream->ceiling = deep + FORMAT_MAX_DEPTH;
        }
    }
    return stream->top < stream->ceiling;
}

static inline void stream_push_ghosts(struct stream *stream, uint64_t count, enum loss_cause cause,
                                      uint32_t position) {
    if (!count)
        return;
    if (stream_has_room(stream) || !stream_top_is_ghost(stream))
        *++stream->top = (struct open_block){.position = position};
    stream->top->ghosts += count;
    stream->top->ghost_cause = cause;
}

#endif
