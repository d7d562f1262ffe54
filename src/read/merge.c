/* Merges the lanes by time, through a binary heap. */
#include "merge.h"

INTERNAL struct lane *merge_find(const struct merge *merge, uint64_t stream) {
    const uint32_t found = map_get(&merge->lane_by_stream, stream);
    return found ? merge->lanes.items[found - 1] : NULL;
}

INTERNAL struct lane *merge_lane(struct merge *merge, uint64_t stream) {
    const size_t count = merge->lanes.count + 1;
    struct lane *lane = merge_find(merge, stream);
    if (lane)
        return lane;
    lane = calloc(1, sizeof *lane);
    if (!lane || !ARRAY_RESERVE(merge->lanes, count) ||
        !ARRAY_RESERVE(merge->waiting, count + merge->system.count) ||
        !map_add(&merge->lane_by_stream, stream, (uint32_t)count)) {
        free(lane);
        return NULL;
    }
    lane->index = (uint32_t)merge->lanes.count;
    lane->thread = (prof_thread){.size = sizeof lane->thread, .name = "", .group = ""};
    merge->lanes.items[merge->lanes.count++] = lane;
    return lane;
}

INTERNAL struct lane *merge_system_lane(struct merge *merge, uint64_t stream) {
    const uint32_t found = map_get(&merge->system_by_stream, stream);
    const size_t count = merge->system.count + 1;
    struct lane *lane = found ? merge->system.items[found - 1] : calloc(1, sizeof *lane);
    if (found || !lane)
        return lane;
    if (!ARRAY_RESERVE(merge->system, count) ||
        !ARRAY_RESERVE(merge->waiting, merge->lanes.count + count) ||
        !map_add(&merge->system_by_stream, stream, (uint32_t)count)) {
        free(lane);
        return NULL;
    }
    lane->index = PROF_NONE;
    return merge->system.items[merge->system.count++] = lane;
}

INTERNAL void merge_queue(struct merge *merge, struct lane *lane, struct queued_chunk *chunk) {
    struct lane **heap = merge->waiting.items;
    size_t at = merge->waiting.count;
    chunk->next = NULL;
    if (lane->first) {
        lane->last = lane->last->next = chunk;
        return;
    }
    lane->first = lane->last = chunk;
    lane->next_ticks = chunk->header.first_ticks;
    for (; at && heap[(at - 1) / 2]->next_ticks > lane->next_ticks; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = lane;
    merge->waiting.count++;
}

/* The earlier of a place's children, or 0 if it has none. */
static size_t earlier_child(const struct merge *merge, size_t at) {
    struct lane *const *heap = merge->waiting.items;
    const size_t left = 2 * at + 1;
    if (left >= merge->waiting.count)
        return 0;
    return left +
           (left + 1 < merge->waiting.count && heap[left + 1]->next_ticks < heap[left]->next_ticks);
}

INTERNAL bool merge_run(struct merge *merge, struct timeline *timeline, uint64_t horizon) {
    struct lane **heap = merge->waiting.items;
    size_t child = earlier_child(merge, 0);
    size_t at = 0;
    struct lane *lane;
    if (!merge->waiting.count || heap[0]->next_ticks > horizon)
        return false;
    lane = heap[0];
    lane_run(timeline, lane, child ? min_u64(heap[child]->next_ticks, horizon) : horizon);
    if (!lane->first)
        lane = heap[--merge->waiting.count];
    for (; (child = earlier_child(merge, at)) && heap[child]->next_ticks < lane->next_ticks;
         at = child)
        heap[at] = heap[child];
    heap[at] = lane;
    return true;
}

INTERNAL void merge_free(struct merge *merge) {
    for (size_t i = 0; i < merge->lanes.count; i++) {
        lane_free(merge->lanes.items[i]);
        free(merge->lanes.items[i]);
    }
    for (size_t i = 0; i < merge->system.count; i++) {
        lane_free(merge->system.items[i]);
        free(merge->system.items[i]);
    }
    free(merge->system.items);
    free(merge->system_by_stream.slots);
    free(merge->lanes.items);
    free(merge->waiting.items);
    free(merge->lane_by_stream.slots);
}
