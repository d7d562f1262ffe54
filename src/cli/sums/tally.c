/* Adds up events. */
#include "tally.h"

/* Each has a histogram. */
#define MOST_PATHS 65536

/* The tree may have gained a name or a path, of its own too. */
static NO_INLINE void follow_tree(struct tally *tally) {
    const struct paths *tree = &tally->tree;
    for (uint32_t name = (uint32_t)tally->names.count + 1; name <= tree->names.count; name++)
        need(ARRAY_PUSH(tally->names, (struct name_tally){.block.name = paths_text(tree, name)}));
    for (uint32_t path = (uint32_t)tally->paths.count + 1; path <= tree->list.count; path++)
        need(ARRAY_PUSH(tally->paths, (struct block_tally){.name = paths_last_name(tree, path)}));
}

static inline struct name_tally *name_of(struct tally *tally, const prof_reader *reader,
                                         uint32_t site) {
    const uint32_t name = paths_site_name(&tally->tree, reader, site);
    if (UNLIKELY(name > tally->names.count))
        follow_tree(tally);
    return &tally->names.items[name - 1];
}

static NO_INLINE void add_time_off(struct tally *tally, struct block_tally *block,
                                   const prof_event *end) {
    const prof_detail *detail = end->detail;
    const uint64_t until_ns = max_u64(tally->capture->switches_until_ns, end->begin_ns);
    const uint64_t outside_ns =
        end->kind == PROF_EVENT_LATE_BLOCK
            ? end->duration_ns
            : minus_u64(max_u64(tally->capture->start_ns, tally->capture->switches_from_ns),
                        end->begin_ns) +
                  minus_u64(end->time_ns, until_ns);
    const uint64_t unknown_ns =
        min_u64(outside_ns, minus_u64(end->duration_ns, detail->waiting_ns + detail->preempted_ns +
                                                            detail->blocked_ns));
    block->preempted_ns += detail->preempted_ns;
    block->blocked_ns += detail->blocked_ns;
    block->unknown_ns += unknown_ns;
    tally->has_unknown |= unknown_ns != 0;
}

/* A bucket's address is late and its line often cold, which would hold up the next event. Together
 * they overlap. */
static NO_INLINE void raise_buckets(struct tally *tally) {
    for (size_t i = 0, count = tally->due_count; i < count; i++)
        ++*tally->due[i];
    tally->due_count = 0;
}

static inline void add_block(struct tally *tally, struct block_tally *block,
                             const prof_event *end) {
    uint64_t *bucket;
    if (UNLIKELY(end->cause != PROF_CAUSE_NONE)) {
        block->open++;
        block->longest_open_ns = max_u64(block->longest_open_ns, end->duration_ns);
        return;
    }
    bucket = durations_count_in(&block->whole, end->duration_ns);
    if (LIKELY(bucket))
        tally->due[tally->due_count++] = bucket;
    if (UNLIKELY(tally->due_count == COUNT_OF(tally->due)))
        raise_buckets(tally);
    block->self_ns += end->self_ns;
    block->waiting_ns += end->detail->waiting_ns;
    if (UNLIKELY(tally->capture->switches == PROF_OK))
        add_time_off(tally, block, end);
}

static inline uint32_t path_of(struct tally *tally, const prof_reader *reader, uint32_t parent,
                               uint32_t site) {
    const uint32_t path =
        paths_child(&tally->tree, parent, paths_site_name(&tally->tree, reader, site));
    if (UNLIKELY(path > tally->paths.count))
        follow_tree(tally);
    return path;
}

static void enter_path(struct tally *tally, const prof_reader *reader, const prof_event *begin) {
    struct open_paths *open;
    ARRAY_COVER(tally->threads, begin->thread);
    open = &tally->threads.items[begin->thread];
    ARRAY_COVER(open->by_depth, begin->depth);
    open->by_depth.items[begin->depth] = path_of(
        tally, reader, begin->depth ? open->by_depth.items[begin->depth - 1] : 0, begin->site);
}

static void leave_path(struct tally *tally, const prof_event *end) {
    const uint32_t path = tally->threads.items[end->thread].by_depth.items[end->depth];
    add_block(tally, &tally->paths.items[path - 1], end);
}

static void add_value(struct counter_tally *counter, const prof_site *site,
                      const prof_event *event) {
    range_add(&counter->values, event->value);
    if (event->time_ns >= counter->last_ns) {
        counter->last = event->value;
        counter->last_ns = event->time_ns;
    }
    counter->carried += event->carried;
    counter->unit = site->unit;
    counter->minimum = site->minimum;
}

/* It was inside no block that is known. */
static void add_late_block(struct tally *tally, const prof_reader *reader, const prof_event *event,
                           bool with_paths) {
    const uint32_t path = with_paths ? path_of(tally, reader, 0, event->site) : 0;
    add_block(tally, &name_of(tally, reader, event->site)->block, event);
    if (path)
        add_block(tally, &tally->paths.items[path - 1], event);
}

static void add_other(struct tally *tally, const prof_reader *reader, const prof_event *event,
                      bool with_paths) {
    const bool is_main_frame = event->kind == PROF_EVENT_FRAME && event->site == PROF_NONE;
    if (event->kind == PROF_EVENT_MARK)
        name_of(tally, reader, event->site)->marks++;
    else if (event->kind == PROF_EVENT_COUNTER)
        add_value(&name_of(tally, reader, event->site)->counter,
                  prof_reader_site(reader, event->site), event);
    else if (is_main_frame && event->cause == PROF_CAUSE_NONE)
        durations_add(&tally->frames, event->duration_ns);
    else if (is_main_frame)
        tally->broken_frames += event->cause != PROF_CAUSE_OPEN;
    else if (event->kind == PROF_EVENT_LATE_BLOCK && event->detail->queue == PROF_NONE)
        add_late_block(tally, reader, event, with_paths);
    else
        groups_add(&tally->groups, reader, event);
    tally->has_fibers |= event->kind == PROF_EVENT_FIBER_SWITCH;
}

HOT_INLINE void add_event(struct tally *tally, const prof_reader *reader, const prof_event *event,
                          bool with_paths) {
    if (event->kind == PROF_EVENT_END) {
        if (UNLIKELY(event->time_ns < tally->since_ns))
            return;
        if (UNLIKELY(event->cause == PROF_CAUSE_OPEN))
            stacks_add(&tally->stacks, event);
        add_block(tally, &name_of(tally, reader, event->site)->block, event);
        if (with_paths)
            leave_path(tally, event);
        if (UNLIKELY(event->activity || event->detail->arg_count))
            groups_add(&tally->groups, reader, event);
    } else if (event->kind == PROF_EVENT_BEGIN || event->kind == PROF_EVENT_CONTINUE) {
        enter_path(tally, reader, event);
    } else if (event->time_ns >= tally->since_ns) {
        if (tally->also)
            tally->also(tally->user, reader, event);
        add_other(tally, reader, event, with_paths);
    }
}

void tally_read(struct tally *tally, struct input *input, bool with_paths) {
    const prof_reader *reader = input->reader;
    tally->capture = prof_reader_capture(reader);
    tally->tree.most = MOST_PATHS;
    for (const prof_event *event; (event = input_next(input));)
        add_event(tally, reader, event, with_paths);
    raise_buckets(tally);
    tally->has_switches = tally->capture->switches == PROF_OK;
    groups_finish(&tally->groups, reader, input_window(input).last);
}

void tally_free(struct tally *tally) {
    for (size_t i = 0; i < tally->names.count; i++)
        durations_free(&tally->names.items[i].block.whole);
    for (size_t i = 0; i < tally->paths.count; i++)
        durations_free(&tally->paths.items[i].whole);
    for (size_t i = 0; i < tally->threads.count; i++)
        free(tally->threads.items[i].by_depth.items);
    durations_free(&tally->frames);
    groups_free(&tally->groups);
    stacks_free(&tally->stacks);
    free(tally->names.items);
    free(tally->paths.items);
    paths_free(&tally->tree);
    free(tally->threads.items);
}
