/* Turns a thread's chunks into events. run_blocks is the reader's hot loop. */
#include "lane.h"

/* Few enough events to stay in the first-level cache. */
#define BATCH_EVENTS 128

INTERNAL prof_event *timeline_add(struct timeline *timeline, const struct lane *lane,
                                  prof_event_kind kind, uint64_t ns) {
    const prof_event event = {.size = sizeof event,
                              .kind = kind,
                              .thread = lane ? lane->index : PROF_NONE,
                              .site = PROF_NONE,
                              .depth = lane ? (uint32_t)lane->stack.count : 0,
                              .time_ns = ns};
    if (ARRAY_PUSH(timeline->batch, event))
        return &timeline->batch.items[timeline->batch.count - 1];
    outcome_no_memory(&timeline->outcome);
    return NULL;
}

static void count_events(struct timeline *timeline, struct lane *lane, uint64_t count) {
    lane->thread.events += count;
    timeline->outcome.capture.events += count;
}

INTERNAL void lane_report_loss(struct timeline *timeline, struct lane *lane, uint64_t count,
                               prof_cause cause) {
    prof_event *event = count ? timeline_add(timeline, lane, PROF_EVENT_LOSS, lane->ns) : NULL;
    if (!event)
        return;
    event->cause = cause;
    event->value.as.u = count;
    lane->thread.lost += count;
    timeline->outcome.capture.lost += count;
}

/* ---- Blocks that do not begin or end as they should ---- */

/* Ends the blocks above `depth`, which are known to have lasted until `until_ns`. */
static void give_up_blocks(struct timeline *timeline, struct lane *lane, size_t depth,
                           prof_cause cause, uint64_t until_ns) {
    while (lane->stack.count > depth) {
        const struct lane_block block = lane->stack.items[--lane->stack.count];
        prof_event *event = timeline_add(timeline, lane, PROF_EVENT_END, lane->ns);
        if (!event)
            return;
        event->site = block.site;
        event->cause = cause;
        event->begin_ns = block.begin_ns;
        event->duration_ns = minus_u64(until_ns, block.begin_ns);
        event->self_ns = minus_u64(event->duration_ns, block.inner_ns);
        /* Its own time is in no statistic, so it stays with the block around it. */
        if (lane->stack.count)
            lane->stack.items[lane->stack.count - 1].inner_ns += block.inner_ns;
    }
}

/* Blocks that a pause cut were open until the first pause after the thread's latest event. */
static uint64_t time_of_cut(const struct timeline *timeline, const struct lane *lane) {
    if (timeline->pause_ns <= lane->alive_ns)
        return lane->ns;
    return timeline->earlier_pause_ns <= lane->alive_ns ? min_u64(timeline->pause_ns, lane->ns)
                                                        : lane->alive_ns;
}

static bool abandon(struct timeline *timeline, struct lane *lane, uint64_t count, uint64_t cause) {
    const size_t depth = lane->stack.count - (size_t)count;
    if (count > lane->stack.count)
        return false;
    if (cause == ABANDON_CUT)
        give_up_blocks(timeline, lane, depth, PROF_CAUSE_CUT, time_of_cut(timeline, lane));
    else if (cause == ABANDON_LEFT_OPEN)
        give_up_blocks(timeline, lane, depth, PROF_CAUSE_LEFT_OPEN, lane->ns);
    else
        give_up_blocks(timeline, lane, depth,
                       cause == ABANDON_LOST ? PROF_CAUSE_RING_FULL : PROF_CAUSE_UNKNOWN,
                       lane->alive_ns);
    return true;
}

INTERNAL void lane_finish(struct timeline *timeline, struct lane *lane) {
    const bool cut = timeline->pause_ns > lane->alive_ns;
    lane->ns = timeline->outcome.capture.end_ns;
    give_up_blocks(timeline, lane, 0, cut ? PROF_CAUSE_CUT : PROF_CAUSE_OPEN,
                   time_of_cut(timeline, lane));
}

static bool carry_block(struct timeline *timeline, struct lane *lane, struct lane_block block) {
    if (!timeline->skip_begins) {
        prof_event *event = timeline_add(timeline, lane, PROF_EVENT_BEGIN, block.begin_ns);
        if (!event)
            return false;
        event->site = block.site;
        event->carried = true;
    }
    return ARRAY_PUSH(lane->stack, block) || outcome_no_memory(&timeline->outcome);
}

/* What went on in the innermost block from `*known_ns` to `ns` is not in the capture, so that time
 * is not counted as its own. */
static void skip_unknown_time(struct lane *lane, uint64_t *known_ns, uint64_t ns) {
    if (lane->stack.count)
        lane->stack.items[lane->stack.count - 1].inner_ns += minus_u64(ns, *known_ns);
    *known_ns = max_u64(*known_ns, ns);
}

/* Makes the stack match the chunk's list of open blocks. They differ only after missing chunks. */
static bool match_open_blocks(struct timeline *timeline, struct lane *lane, bool after_gap) {
    struct cursor in = lane->columns[COLUMN_OPEN];
    struct lane_block block = {0, 0, 0, 0};
    uint64_t known_ns = lane->alive_ns;
    size_t depth = 0;
    for (; cursor_left(&in); depth++) {
        struct cursor fields = take_record(&in);
        const uint64_t site = take_varint(&fields);
        block.begin_ticks += take_varint(&fields);
        if (fields.overrun || !site || depth == FORMAT_MAX_DEPTH ||
            !sites_find(&timeline->sites, site, &block.site, &timeline->outcome))
            return false;
        if (depth < lane->stack.count && lane->stack.items[depth].site == block.site &&
            lane->stack.items[depth].begin_ticks == block.begin_ticks)
            continue;
        give_up_blocks(timeline, lane, depth, PROF_CAUSE_MISSING, lane->alive_ns);
        skip_unknown_time(lane, &known_ns,
                          min_u64(timebase_ns(&timeline->timebase, block.begin_ticks), lane->ns));
        block.begin_ns = known_ns;
        if (!carry_block(timeline, lane, block))
            return false;
    }
    give_up_blocks(timeline, lane, depth, PROF_CAUSE_MISSING, lane->alive_ns);
    if (after_gap) {
        skip_unknown_time(lane, &known_ns, lane->ns);
        lane->alive_ns = lane->ns;
    }
    return true;
}

/* ---- The start and the end of a chunk ---- */

static bool take_columns(struct timeline *timeline, struct lane *lane) {
    struct cursor in = lane->first->columns;
    for (unsigned id = 0; id < COLUMN_COUNT; id++)
        lane->columns[id] = cursor_over(in.at, 0);
    while (cursor_left(&in)) {
        const uint64_t id = take_varint(&in);
        const struct cursor column = take_record(&in);
        if (in.overrun)
            return false;
        if (id >> 1 < COLUMN_COUNT)
            lane->columns[id >> 1] = column;
        else if (id & COLUMN_REQUIRED)
            return outcome_too_new(&timeline->outcome, "column", id >> 1);
        else
            timeline->outcome.capture.unknown++;
    }
    return true;
}

static bool take_table(struct timeline *timeline, struct lane *lane) {
    struct cursor in = lane->columns[COLUMN_TABLE];
    for (lane->table.count = 0; cursor_left(&in);) {
        struct op_record row;
        struct lane_op op;
        if (!op_take(&in, &row) || lane->table.count == FORMAT_MAX_TABLE ||
            (row.kind >= OP_BEGIN && row.kind <= OP_DOUBLE && !row.site))
            return false;
        if (row.kind >= OP_KIND_COUNT && row.flags & OP_REQUIRED)
            return outcome_too_new(&timeline->outcome, "event kind", row.kind);
        op = (struct lane_op){(uint32_t)min_u64(row.kind, OP_KIND_COUNT), 0, (uint32_t)row.weight,
                              (uint32_t)row.flags};
        if (!sites_find(&timeline->sites, row.site, &op.site, &timeline->outcome))
            return false;
        if (!ARRAY_PUSH(lane->table, op))
            return outcome_no_memory(&timeline->outcome);
    }
    return true;
}

static bool begin_queued_chunk(struct timeline *timeline, struct lane *lane) {
    const struct events_record *header = &lane->first->header;
    prof_capture *capture = &timeline->outcome.capture;
    const uint64_t read = lane->thread.events + lane->thread.lost;
    const uint64_t missing =
        minus_u64(header->events_before + header->lost_before, lane->earlier + read);
    lane->begun = true;
    lane->ticks = header->first_ticks;
    lane->ns = max_u64(lane->ns, timebase_ns(&timeline->timebase, lane->ticks));
    if (header->op_count)
        capture->start_ns = min_u64(capture->start_ns, lane->ns);
    timeline->chunks_missing |= missing != 0;
    lane_report_loss(timeline, lane, missing, PROF_CAUSE_MISSING);
    return take_columns(timeline, lane) && take_table(timeline, lane) &&
           match_open_blocks(timeline, lane, missing || !lane->alive_ns);
}

static void free_working_memory(struct lane *lane) {
    free(lane->stack.items);
    free(lane->table.items);
    memset(&lane->stack, 0, sizeof lane->stack);
    memset(&lane->table, 0, sizeof lane->table);
}

static void drop_first_chunk(struct lane *lane) {
    struct queued_chunk *chunk = lane->first;
    lane->first = chunk->next;
    lane->begun = lane->in_leaf = false;
    if (lane->first)
        lane->next_ticks = lane->first->header.first_ticks;
    if (chunk->header.flags & EVENTS_LAST && !lane->stack.count)
        free_working_memory(lane);
    free(chunk);
}

INTERNAL void lane_free(struct lane *lane) {
    while (lane->first)
        drop_first_chunk(lane);
    free_working_memory(lane);
    free(lane->name);
}

/* ---- Ops ---- */

static void end_frame(struct timeline *timeline, prof_event *event, uint64_t breaks) {
    const uint64_t number = event->value.as.u;
    if (!timeline->has_frame) {
        event->cause = PROF_CAUSE_OPEN;
    } else {
        event->begin_ns = min_u64(timeline->frame_ns, event->time_ns);
        event->duration_ns = event->time_ns - event->begin_ns;
        /* Threads that race to end a frame may number them out of order; that alone is no gap. */
        if (breaks != timeline->frame_breaks)
            event->cause = PROF_CAUSE_CUT;
        else if (number != timeline->frame_number + 1 &&
                 (timeline->chunks_missing || timeline->outcome.capture.damaged_parts))
            event->cause = PROF_CAUSE_MISSING;
    }
    timeline->has_frame = true;
    timeline->frame_ns = max_u64(timeline->frame_ns, event->time_ns);
    timeline->frame_number = number;
    timeline->frame_breaks = breaks;
}

static prof_cause cause_of_loss(uint64_t cause) {
    static const prof_cause causes[] = {[LOSS_RING_FULL] = PROF_CAUSE_RING_FULL,
                                        [LOSS_NESTED] = PROF_CAUSE_NESTED,
                                        [LOSS_LIMIT] = PROF_CAUSE_LIMIT};
    return cause < COUNT_OF(causes) ? causes[cause] : PROF_CAUSE_UNKNOWN;
}

/* An op that is not a block's, at `lane->ns`. False if it is malformed. */
static bool run_other(struct timeline *timeline, struct lane *lane, const struct lane_op *op) {
    static const prof_event_kind kinds[OP_KIND_COUNT] = {
        [OP_MARK] = PROF_EVENT_MARK,     [OP_INT] = PROF_EVENT_COUNTER,
        [OP_UINT] = PROF_EVENT_COUNTER,  [OP_DOUBLE] = PROF_EVENT_COUNTER,
        [OP_FRAME] = PROF_EVENT_FRAME,   [OP_PAUSE] = PROF_EVENT_PAUSE,
        [OP_RESUME] = PROF_EVENT_RESUME, [OP_STRAY_END] = PROF_EVENT_STRAY_END};
    struct cursor *payloads = &lane->columns[COLUMN_PAYLOADS];
    struct cursor payload =
        take_part(payloads, op->flags & OP_HAS_PAYLOAD ? take_varint(payloads) : 0);
    const bool has_two = op->kind == OP_FRAME || op->kind == OP_LOSS || op->kind == OP_ABANDON;
    uint64_t first = op->kind == OP_DOUBLE ? take_fixed(&payload, 8) : 0;
    uint64_t second = 0;
    prof_event *event;
    if (has_two || op->kind == OP_INT || op->kind == OP_UINT)
        first = take_varint(&payload);
    if (has_two)
        second = take_varint(&payload);
    if (payload.overrun)
        return false;
    count_events(timeline, lane, op->weight);
    switch (op->kind) {
    case OP_KIND_COUNT:
        timeline->outcome.capture.unknown++;
        return true;
    case OP_LOSS:
        lane_report_loss(timeline, lane, first, cause_of_loss(second));
        return true;
    case OP_ABANDON:
        return abandon(timeline, lane, first, second);
    case OP_PAUSE:
        timeline->earlier_pause_ns = timeline->pause_ns;
        timeline->pause_ns = lane->ns;
        timeline->outcome.capture.is_paused = true;
        break;
    case OP_RESUME:
        timeline->outcome.capture.is_paused = false;
        lane->alive_ns = lane->ns;
        break;
    default:
        lane->alive_ns = lane->ns;
    }
    event = timeline_add(timeline, lane, kinds[op->kind], lane->ns);
    if (!event)
        return false;
    event->site = op->site;
    event->value = number_from_bits(op->kind, op->kind == OP_INT ? unzigzag(first) : first);
    if (op->kind == OP_FRAME)
        end_frame(timeline, event, second);
    return true;
}

HOT_INLINE void put_block_event(prof_event *event, prof_event_kind kind, uint32_t thread,
                                uint32_t site, size_t depth, uint64_t ns, uint64_t begin_ns,
                                uint64_t self_ns) {
    const bool ends = kind == PROF_EVENT_END;
    event->size = sizeof *event;
    event->kind = kind;
    event->thread = thread;
    event->site = site;
    event->depth = (uint32_t)depth;
    event->cause = PROF_CAUSE_NONE;
    event->time_ns = ns;
    event->begin_ns = ends ? begin_ns : 0;
    event->duration_ns = ends ? ns - begin_ns : 0;
    event->self_ns = self_ns;
    event->value.type = PROF_NUMBER_UINT;
    event->value.as.u = 0;
    event->carried = false;
}

HOT_INLINE void end_innermost(prof_event *event, uint32_t thread, struct lane_block *stack,
                              size_t depth, uint64_t ns) {
    const struct lane_block *block = &stack[depth];
    put_block_event(event, PROF_EVENT_END, thread, block->site, depth, ns, block->begin_ns,
                    minus_u64(ns - block->begin_ns, block->inner_ns));
    if (depth)
        stack[depth - 1].inner_ns += ns - block->begin_ns;
}

/* Takes begins, ends and leaves up to `limit`, while the batch and the stack have room. Stops
 * before any other op, and before one that is malformed. */
static void run_blocks(struct timeline *timeline, struct lane *lane, uint64_t limit) {
    struct cursor ops = lane->columns[COLUMN_OPS];
    struct cursor gaps = lane->columns[COLUMN_GAPS];
    struct cursor lows = lane->columns[COLUMN_LEAF_LOW];
    struct cursor highs = lane->columns[COLUMN_LEAF_HIGH];
    struct time_line line = timeline->timebase.line;
    prof_event *const first = timeline->batch.items + timeline->batch.count;
    const prof_event *const full = timeline->batch.items + BATCH_EVENTS;
    prof_event *event = first;
    struct lane_block *const stack = lane->stack.items;
    const size_t room = (size_t)min_u64(lane->stack.capacity, FORMAT_MAX_DEPTH);
    const uint32_t thread = lane->index;
    size_t depth = lane->stack.count;
    uint64_t ticks = lane->ticks;
    uint64_t ns = lane->ns;
    uint64_t skipped = 0;
    while (event < full) {
        const uint8_t *const op_at = ops.at;
        const uint8_t *const gap_at = gaps.at;
        const uint64_t index = take_varint(&ops);
        const uint64_t at = ticks + take_short_varint(&gaps);
        const uint32_t kind =
            index < lane->table.count ? lane->table.items[index].kind : OP_KIND_COUNT;
        uint32_t site;
        if (UNLIKELY(ops.overrun || gaps.overrun || kind > OP_LEAF || at > limit ||
                     (kind == OP_END ? !depth : depth == room))) {
            ops.at = op_at;
            gaps.at = gap_at;
            break;
        }
        ticks = at;
        ns = max_u64(ns, timebase_follow(&timeline->timebase, &line, ticks));
        if (kind == OP_END) {
            end_innermost(event++, thread, stack, --depth, ns);
            continue;
        }
        site = lane->table.items[index].site;
        if (timeline->skip_begins)
            skipped++;
        else
            put_block_event(event++, PROF_EVENT_BEGIN, thread, site, depth, ns, 0, 0);
        stack[depth++] = (struct lane_block){ticks, ns, 0, site};
        if (kind == OP_BEGIN)
            continue;
        ticks += take_byte(&lows);
        ticks += take_varint(&highs) << 8;
        if (UNLIKELY(ticks > limit || lows.overrun || highs.overrun)) {
            lane->in_leaf = true;
            break;
        }
        ns = max_u64(ns, timebase_follow(&timeline->timebase, &line, ticks));
        end_innermost(event++, thread, stack, --depth, ns);
    }
    lane->columns[COLUMN_OPS].at = ops.at;
    lane->columns[COLUMN_GAPS].at = gaps.at;
    lane->columns[COLUMN_LEAF_LOW] = lows;
    lane->columns[COLUMN_LEAF_HIGH] = highs;
    lane->stack.count = depth;
    lane->ticks = ticks;
    lane->ns = ns;
    if (event != first || skipped)
        lane->alive_ns = ns;
    timeline->batch.count += (size_t)(event - first);
    count_events(timeline, lane, (uint64_t)(event - first) + skipped);
}

enum step { STEP_TAKEN, STEP_MUST_WAIT, STEP_CHUNK_DONE, STEP_MALFORMED };

static enum step end_leaf(struct timeline *timeline, struct lane *lane, uint64_t limit) {
    if (lane->columns[COLUMN_LEAF_LOW].overrun || lane->columns[COLUMN_LEAF_HIGH].overrun)
        return STEP_MALFORMED;
    lane->next_ticks = lane->ticks;
    if (lane->ticks > limit)
        return STEP_MUST_WAIT;
    lane->in_leaf = false;
    lane->alive_ns = lane->ns = max_u64(lane->ns, timebase_ns(&timeline->timebase, lane->ticks));
    end_innermost(&timeline->batch.items[timeline->batch.count++], lane->index, lane->stack.items,
                  --lane->stack.count, lane->ns);
    count_events(timeline, lane, 1);
    return STEP_TAKEN;
}

/* Takes one op, or a run of blocks. */
static enum step step(struct timeline *timeline, struct lane *lane, uint64_t limit) {
    const uint64_t block_limit = timeline->by_time ? limit : UINT64_MAX;
    struct cursor ops = lane->columns[COLUMN_OPS];
    struct cursor gaps = lane->columns[COLUMN_GAPS];
    const struct lane_op *op;
    uint64_t index;
    if (lane->in_leaf)
        return end_leaf(timeline, lane, limit);
    if (!cursor_left(&ops))
        return STEP_CHUNK_DONE;
    index = take_varint(&ops);
    lane->next_ticks = lane->ticks + take_varint(&gaps);
    if (ops.overrun || gaps.overrun || index >= lane->table.count)
        return STEP_MALFORMED;
    op = &lane->table.items[index];
    if (lane->next_ticks > (op->kind > OP_LEAF ? limit : block_limit))
        return STEP_MUST_WAIT;
    if (op->kind > OP_LEAF) {
        lane->columns[COLUMN_OPS] = ops;
        lane->columns[COLUMN_GAPS] = gaps;
        lane->ticks = lane->next_ticks;
        lane->ns = max_u64(lane->ns, timebase_ns(&timeline->timebase, lane->ticks));
        return run_other(timeline, lane, op) ? STEP_TAKEN : STEP_MALFORMED;
    }
    if (lane->stack.count == (op->kind == OP_END ? 0 : FORMAT_MAX_DEPTH))
        return STEP_MALFORMED;
    if (!ARRAY_RESERVE(lane->stack, lane->stack.count + 1)) {
        outcome_no_memory(&timeline->outcome);
        return STEP_MALFORMED;
    }
    run_blocks(timeline, lane, block_limit);
    return STEP_TAKEN;
}

INTERNAL void lane_run(struct timeline *timeline, struct lane *lane, uint64_t limit) {
    prof_capture *capture = &timeline->outcome.capture;
    enum step result = STEP_TAKEN;
    if (!ARRAY_RESERVE(timeline->batch, BATCH_EVENTS + 1)) {
        outcome_no_memory(&timeline->outcome);
        return;
    }
    if (!lane->begun && !begin_queued_chunk(timeline, lane))
        result = STEP_MALFORMED;
    /* `next_ticks` may be left too early, which costs only another call. */
    while (result == STEP_TAKEN && timeline->batch.count < BATCH_EVENTS)
        result = step(timeline, lane, limit);
    capture->end_ns = max_u64(capture->end_ns, lane->ns);
    if (result == STEP_MALFORMED)
        outcome_damage(&timeline->outcome, lane->first->offset);
    if (result == STEP_MALFORMED || result == STEP_CHUNK_DONE) {
        timeline->queued_bytes -= lane->first->size;
        drop_first_chunk(lane);
    }
}
