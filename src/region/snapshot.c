/* Copies the rings, then the bookmarks, then the history. The collector releases records only after
 * a bookmark is past them, so the records from a bookmark on were intact when they were copied. */
#include "snapshot.h"

#include "names.h"

/* Against a collector that commits while the bookmarks are read, or laps the history's copy. */
#define BOOKMARK_TRIES 10000
#define HISTORY_TRIES 20

static const char *check_identity(struct snapshot *snapshot, const struct os_view *box) {
    struct identity *identity = &snapshot->identity;
    if (box->size >= FILE_MAGIC_SIZE && memcmp(box->memory, FILE_MAGIC, FILE_MAGIC_SIZE) == 0)
        return "it is a capture already, not a black box";
    if (box->size < sizeof *identity || memcmp(box->memory, BOX_MAGIC, BOX_MAGIC_SIZE) != 0)
        return "not a black box";
    memcpy(identity, box->memory, sizeof *identity);
    if (identity->version != BOX_VERSION)
        return "a black box of another version or word size; recover it with that libprof";
    if (identity->checksum != identity_checksum(identity) ||
        !layout_make(&snapshot->layout, &identity->sizes))
        return "the black box's header is damaged";
    return snapshot->layout.size > box->size ? "the black box is cut short" : NULL;
}

static void copy_ring(struct snapshot *snapshot, const struct region *box, uint32_t index) {
    const struct ring *ring = &box->rings[index];
    const struct ring_place place = layout_place(&snapshot->layout, index);
    const prof_impl_record *from = (const void *)((const uint8_t *)box + place.records_offset);
    prof_impl_record *to = (void *)(snapshot->memory + place.records_offset);
    struct ring_copy *copy = &snapshot->rings[index];
    uint32_t count;
    copy->generation = LOAD_ACQUIRE(&ring->generation);
    copy->seems_free = LOAD_ACQUIRE(&ring->state) == RING_FREE;
    copy->usable = !copy->seems_free || LOAD_ACQUIRE(&box->claimed[index / 32]) >> index % 32 & 1;
    if (!copy->usable)
        return;
    copy->view = ring_look(ring, to, place.capacity);
    copy->tid = ring->tid;
    ring_read_label(ring, &copy->label);
    count = (uint32_t)min_u64(copy->view.head - copy->view.tail, place.capacity);
    copy->copied_from = copy->view.head - count;
    for (uint32_t at = copy->copied_from; at != copy->view.head; at++)
        to[at & copy->view.mask] = from[at & copy->view.mask];
}

/* Returns false if the ring and its bookmark cannot both be right. */
static bool load_bookmark(struct snapshot *snapshot, const struct region *box, uint32_t index) {
    struct ring_copy *copy = &snapshot->rings[index];
    struct ring_view *view = &copy->view;
    struct bookmark mark;
    bool found;
    stream_close(&copy->stream);
    found = bookmark_load(box, layout_place(&snapshot->layout, index), copy->generation,
                          snapshot->commit.number, &mark, &copy->stream);
    view->tail = (uint32_t)mark.tail;
    /* It is being claimed; or else the history has all that was copied. */
    if ((copy->seems_free && !found && !view->head) || mark.finished ||
        LOAD_ACQUIRE(&box->rings[index].generation) != copy->generation) {
        copy->usable = false;
    } else if (view->tail - copy->copied_from > view->head - copy->copied_from) {
        copy->usable = false;
        return found && LOAD_ACQUIRE(&box->rings[index].head) - view->tail <= view->mask + 1;
    }
    return true;
}

static bool load_bookmarks(struct snapshot *snapshot, const struct region *box) {
    bool was_usable[MAX_RINGS] = {false};
    for (uint32_t i = 0; i < snapshot->layout.ring_count; i++)
        was_usable[i] = snapshot->rings[i].usable;
    for (int tries = 0; tries < BOOKMARK_TRIES; tries++) {
        struct commit after;
        bool sound = true;
        if (!commit_load(box->commits, &snapshot->commit))
            continue;
        for (uint32_t i = 0; i < snapshot->layout.ring_count; i++) {
            snapshot->rings[i].usable = was_usable[i];
            if (was_usable[i])
                sound &= load_bookmark(snapshot, box, i);
        }
        if (commit_load(box->commits, &after) && after.number == snapshot->commit.number) {
            snapshot->damaged = !sound;
            return true;
        }
    }
    return false;
}

/* Without a commit the rings cannot be joined to the history, which is still worth having. */
static void do_without_commit(struct snapshot *snapshot, const struct region *box) {
    snapshot->damaged = true;
    snapshot->commit = (struct commit){.history_head = LOAD_ACQUIRE(&box->history.log.head)};
    for (uint32_t i = 0; i < snapshot->layout.ring_count; i++)
        snapshot->rings[i].usable = false;
}

static uint64_t recent_start(const struct commit *commit, uint64_t recent_ns) {
    size_t i = 0;
    while (i + 1 < RECENT_CHECKPOINTS && commit->checkpoints[i].ns + recent_ns > commit->sync.ns)
        i++;
    return recent_ns ? commit->checkpoints[i].position : 0;
}

/* Returns false if the collector overwrote it all meanwhile. */
static bool copy_history(struct snapshot *snapshot, const struct region *box, uint64_t recent_ns) {
    const uint64_t capacity = snapshot->identity.sizes.history_bytes;
    const uint8_t *from = (const uint8_t *)box + snapshot->layout.history_offset;
    uint8_t *to = snapshot->memory + snapshot->layout.history_offset;
    const uint64_t head = snapshot->commit.history_head;
    const uint64_t oldest = minus_u64(head, capacity);
    const uint64_t wanted =
        max_u64(oldest, min_u64(recent_start(&snapshot->commit, recent_ns), head));
    uint64_t start = LOAD_ACQUIRE(&box->history.tail);
    uint64_t tail;
    const bool tail_is_sound = start <= LOAD_ACQUIRE(&box->history.log.head) && start >= oldest;
    start = tail_is_sound ? min_u64(max_u64(start, wanted), head) : wanted;
    for (uint64_t at = start, size; at != head; at += size) {
        size = min_u64(head - at, capacity - at % capacity);
        memcpy(to + (at - start), from + at % capacity, (size_t)size);
    }
    LOAD_FENCE(); /* Pairs with the exchange in move_tail. */
    tail = tail_is_sound ? min_u64(max_u64(LOAD_ACQUIRE(&box->history.tail), start), head) : start;
    snapshot->damaged |= !tail_is_sound;
    snapshot->history = (struct chunk){to + (tail - start), (size_t)(head - tail)};
    snapshot->mid_run = tail || !capacity;
    return tail != head || !head;
}

INTERNAL prof_status snapshot_take(struct snapshot *snapshot, const struct os_view *box,
                                   uint64_t recent_ns, const char **why) {
    const struct region *region = box->memory;
    uint64_t names_written;
    *why = check_identity(snapshot, box);
    if (*why)
        return PROF_ERR_NOT_A_BOX;
    snapshot->memory = os_map((size_t)snapshot->layout.size);
    if (!snapshot->memory) {
        *why = "out of memory";
        return PROF_ERR_NO_MEMORY;
    }
    snapshot->switched =
        LOAD_ACQUIRE(&region->switched); /* Pairs with the release in take_switches. */
    for (int tries = 0; tries < HISTORY_TRIES; tries++) {
        for (uint32_t i = 0; i < snapshot->layout.ring_count; i++)
            copy_ring(snapshot, region, i);
        LOAD_FENCE();
        if (!load_bookmarks(snapshot, region))
            do_without_commit(snapshot, region);
        if (copy_history(snapshot, region, recent_ns) || !box->in_use)
            break;
    }
    LATCH_READ(&region->metadata, &snapshot->metadata);
    snapshot->muted = LOAD_ACQUIRE(&region->muted) != 0;
    snapshot->ringless = LOAD_ACQUIRE(&region->ringless);
    names_written = LOAD_ACQUIRE(&region->names_written);
    snapshot->damaged |= names_recover(&snapshot->definitions,
                                       (const uint8_t *)box->memory + snapshot->layout.names_offset,
                                       snapshot->identity.sizes.names_bytes) < names_written;
    return PROF_OK;
}

INTERNAL void snapshot_free(struct snapshot *snapshot) {
    if (!snapshot->memory)
        return;
    for (uint32_t i = 0; i < snapshot->layout.ring_count; i++)
        stream_close(&snapshot->rings[i].stream);
    os_unmap(snapshot->memory, (size_t)snapshot->layout.size);
}
