/* Adds up events. */
#include "tally.h"

#include <math.h>

static NO_INLINE uint32_t find_name(struct tally *tally, const prof_reader *reader, uint32_t site) {
    const struct name_tally fresh = {.block.name = prof_reader_site(reader, site)->name};
    uint64_t key = hash_bytes(fresh.block.name, strlen(fresh.block.name));
    uint32_t found;
    while ((found = map_get(&tally->name_by_hash, key)) &&
           strcmp(tally->names.items[found - 1].block.name, fresh.block.name) != 0)
        key++;
    if (!found) {
        need(ARRAY_PUSH(tally->names, fresh));
        found = (uint32_t)tally->names.count;
        need(map_add(&tally->name_by_hash, key, found));
    }
    ARRAY_COVER(tally->name_of_site, site);
    tally->name_of_site.items[site] = found;
    return found;
}

static inline struct name_tally *name_of(struct tally *tally, const prof_reader *reader,
                                         uint32_t site) {
    uint32_t found = site < tally->name_of_site.count ? tally->name_of_site.items[site] : 0;
    if (UNLIKELY(!found))
        found = find_name(tally, reader, site);
    return &tally->names.items[found - 1];
}

static inline void add_block(struct block_tally *block, const prof_event *end) {
    if (UNLIKELY(end->cause != PROF_CAUSE_NONE)) {
        block->open++;
        return;
    }
    durations_add(&block->whole, end->duration_ns);
    block->self_ns += end->self_ns;
}

static void enter_path(struct tally *tally, const struct name_tally *name,
                       const prof_event *begin) {
    struct open_paths *open;
    struct path_tally fresh = {.block.name = name->block.name};
    uint64_t key;
    uint32_t found;
    ARRAY_COVER(tally->threads, begin->thread);
    open = &tally->threads.items[begin->thread];
    ARRAY_COVER(open->by_depth, begin->depth);
    fresh.parent = begin->depth ? open->by_depth.items[begin->depth - 1] : 0;
    key = (uint64_t)fresh.parent << 32 | (uint32_t)(name - tally->names.items);
    found = map_get(&tally->path_by_parent_and_name, key);
    if (!found) {
        need(ARRAY_PUSH(tally->paths, fresh));
        found = (uint32_t)tally->paths.count;
        need(map_add(&tally->path_by_parent_and_name, key, found));
    }
    open->by_depth.items[begin->depth] = found;
}

static void leave_path(struct tally *tally, const prof_event *end) {
    const uint32_t path = tally->threads.items[end->thread].by_depth.items[end->depth];
    add_block(&tally->paths.items[path - 1].block, end);
}

/* Exact for 64-bit integers wherever long double is wider than double. */
static long double value_of(prof_number number) {
    if (number.type == PROF_NUMBER_DOUBLE)
        return number.as.d;
    return number.type == PROF_NUMBER_INT ? (long double)number.as.i : (long double)number.as.u;
}

/* NaN is the minimum and the maximum only of a counter that has no other value. */
static void add_value(struct counter_tally *counter, const prof_event *event) {
    const long double value = value_of(event->value);
    if (!counter->seen || value < value_of(counter->min) || isnan(value_of(counter->min)))
        counter->min = event->value;
    if (!counter->seen || value > value_of(counter->max) || isnan(value_of(counter->max)))
        counter->max = event->value;
    if (event->time_ns >= counter->last_ns) {
        counter->last = event->value;
        counter->last_ns = event->time_ns;
    }
    counter->count += !event->carried;
    counter->seen = true;
}

static void add_other(struct tally *tally, const prof_reader *reader, const prof_event *event) {
    if (event->kind == PROF_EVENT_MARK)
        name_of(tally, reader, event->site)->marks++;
    else if (event->kind == PROF_EVENT_COUNTER)
        add_value(&name_of(tally, reader, event->site)->counter, event);
    else if (event->kind == PROF_EVENT_FRAME && event->cause == PROF_CAUSE_NONE)
        durations_add(&tally->frames, event->duration_ns);
    else if (event->kind == PROF_EVENT_FRAME && event->cause != PROF_CAUSE_OPEN)
        tally->broken_frames++;
}

void tally_read(struct tally *tally, prof_reader *reader, bool with_paths) {
    for (const prof_event *event; (event = prof_reader_next(reader));) {
        if (UNLIKELY(event->time_ns < tally->since_ns) && event->kind != PROF_EVENT_BEGIN)
            continue;
        if (event->kind == PROF_EVENT_END) {
            if (UNLIKELY(event->cause == PROF_CAUSE_OPEN))
                stacks_add(&tally->stacks, event);
            add_block(&name_of(tally, reader, event->site)->block, event);
            if (with_paths)
                leave_path(tally, event);
        } else if (event->kind != PROF_EVENT_BEGIN) {
            add_other(tally, reader, event);
        } else {
            enter_path(tally, name_of(tally, reader, event->site), event);
        }
    }
}

void tally_free(struct tally *tally) {
    for (size_t i = 0; i < tally->names.count; i++)
        durations_free(&tally->names.items[i].block.whole);
    for (size_t i = 0; i < tally->paths.count; i++)
        durations_free(&tally->paths.items[i].block.whole);
    for (size_t i = 0; i < tally->threads.count; i++)
        free(tally->threads.items[i].by_depth.items);
    durations_free(&tally->frames);
    stacks_free(&tally->stacks);
    free(tally->names.items);
    free(tally->paths.items);
    free(tally->name_of_site.items);
    free(tally->name_by_hash.slots);
    free(tally->path_by_parent_and_name.slots);
    free(tally->threads.items);
}
