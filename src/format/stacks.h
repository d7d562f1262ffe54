/* The column of call stacks in a chunk of events: a tree in which each frame stands once under its
 * caller. */
#ifndef PROF_FORMAT_STACKS_H
#define PROF_FORMAT_STACKS_H

#include "bytes.h"
#include "format.h"

/* In a ring, a frame is a 64-bit word: a plain address, or an offset in the code of a site. */
#define FRAME_HAS_SITE (UINT64_C(1) << 63)
#define FRAME_OFFSET_BITS 40

static inline uint64_t frame_at(uint32_t site, uint64_t offset) {
    return FRAME_HAS_SITE | (uint64_t)site << FRAME_OFFSET_BITS |
           offset % (UINT64_C(1) << FRAME_OFFSET_BITS);
}

#define STACK_TREE_NODES (65536 + FORMAT_MAX_STACK)
#define STACK_TREE_SLOT_BITS 17
#define STACK_NODE_MAX 14 /* bytes */

/* Zeroed memory is one, ready for stack_tree_clear. Nodes count from 1. */
struct stack_tree {
    uint8_t *end;
    uint32_t count;
    struct stack_node {
        uint64_t frame;
        uint32_t caller, slot;
    } nodes[STACK_TREE_NODES + 1];
    uint32_t slots[1 << STACK_TREE_SLOT_BITS];
    uint8_t bytes[STACK_TREE_NODES * STACK_NODE_MAX];
};

static inline void stack_tree_clear(struct stack_tree *tree) {
    for (; tree->count; tree->count--)
        tree->slots[tree->nodes[tree->count].slot] = 0;
    tree->end = tree->bytes;
}

static inline uint32_t stack_tree_node(struct stack_tree *tree, uint32_t caller, uint64_t frame) {
    const bool has_site = (frame & FRAME_HAS_SITE) != 0;
    uint32_t at = (uint32_t)(hash_u64(hash_u64(frame) + caller) >> (64 - STACK_TREE_SLOT_BITS));
    for (; tree->slots[at]; at = (at + 1) % COUNT_OF(tree->slots))
        if (tree->nodes[tree->slots[at]].frame == frame &&
            tree->nodes[tree->slots[at]].caller == caller)
            return tree->slots[at];
    tree->nodes[++tree->count] = (struct stack_node){frame, caller, at};
    tree->end = put_varint(tree->end, tree->count - caller);
    tree->end =
        put_varint(tree->end, has_site ? (frame & ~FRAME_HAS_SITE) >> FRAME_OFFSET_BITS : 0);
    tree->end =
        put_varint(tree->end, has_site ? frame % (UINT64_C(1) << FRAME_OFFSET_BITS) : frame);
    return tree->slots[at] = tree->count;
}

/* The text has the frames, innermost first. Returns that one's node, or 0 if there are none. The
 * caller keeps to STACK_TREE_NODES frames a chunk. */
static inline uint32_t stack_tree_add(struct stack_tree *tree, struct text frames) {
    uint32_t node = 0;
    for (size_t i = frames.size / sizeof(uint64_t); i--;) {
        uint64_t frame;
        memcpy(&frame, frames.bytes + i * sizeof frame, sizeof frame);
        node = stack_tree_node(tree, node, frame);
    }
    return node;
}

#endif
