/* Runs on the collector. drain_blocks is its hot loop; the rest handles what is rare. */
#include "drain.h"

/* A record gives at most two ops, and closing a chunk a few more. */
#define CLOSING_OPS 12
_Static_assert(2 * (DRAIN_MAX_RECORDS + 1) + CLOSING_OPS <= ENCODER_MAX_OPS, "ops must fit");
_Static_assert(THREAD_NAME_SIZE <= ENCODER_MAX_NAME, "the name must fit");

static void write_op(struct drain *drain, enum op_kind kind, uint32_t site, uint64_t ticks,
                     uint64_t first, uint64_t second) {
    encoder_write(&drain->encoder, kind, site, ticks, first, second);
    drain->stream->events += op_describe(kind, site).weight;
}

static void report_losses(struct drain *drain, uint64_t ticks) {
    for (unsigned cause = 0; cause < LOSS_CAUSE_COUNT; cause++) {
        if (!drain->unreported[cause])
            continue;
        write_op(drain, OP_LOSS, 0, ticks, drain->unreported[cause], cause);
        drain->stream->lost += drain->unreported[cause];
        drain->unreported[cause] = 0;
    }
}

/* Takes note of a count that the ring keeps, of which `known` is accounted for. */
static void catch_up(struct drain *drain, enum loss_cause cause, uint64_t *known, uint64_t count) {
    drain->unreported[cause] += minus_u64(count, *known);
    *known = max_u64(count, *known);
}

HOT_INLINE uint64_t shifted(struct tick_shift shift, uint64_t ticks) {
    return ticks + (ticks + shift.offset > shift.latest ? shift.old_offset : shift.offset);
}

static bool is_site(uint32_t site) {
    return site && site <= MAX_SITES;
}

/* Gives up the blocks above `kept`. */
static void abandon_above(struct drain *drain, const struct open_block *kept, uint64_t ticks,
                          enum abandon_cause cause) {
    uint64_t count = 0;
    for (struct stream *stream = drain->stream; stream->top > kept; stream->top--)
        count += stream->top->end_word != 0;
    if (count)
        write_op(drain, OP_ABANDON, 0, ticks, count, cause);
}

/* The word of the record that ends the block which `word` begins. */
HOT_INLINE uint64_t end_word_for(uint64_t word) {
    return RECORD_KIND(word) == PROF_IMPL_BEGIN_SCOPED
               ? word + (PROF_IMPL_END_SCOPED - PROF_IMPL_BEGIN_SCOPED)
               : PROF_IMPL_END;
}

static void begin_block(struct drain *drain, const prof_impl_record *record, uint32_t position) {
    struct stream *stream = drain->stream;
    const uint32_t site = RECORD_SITE(record->word);
    if (!is_site(site) || !stream_has_room(stream)) {
        drain->unreported[LOSS_LIMIT]++;
        if (RECORD_KIND(record->word) != PROF_IMPL_BEGIN_SCOPED)
            stream_push_ghosts(stream, 1, LOSS_LIMIT, position);
        return;
    }
    write_op(drain, OP_BEGIN, site, record->ticks, 0, 0);
    *++stream->top = (struct open_block){
        end_word_for(record->word), {drain->encoder.pen.ticks}, {site}, position};
}

/* A bare end never closes a scoped block, so an extra one does no harm outside it. */
static void end_bare(struct drain *drain, uint64_t ticks) {
    struct stream *stream = drain->stream;
    if (stream_top_is_ghost(stream)) {
        drain->unreported[stream->top->ghost_cause]++;
        if (!--stream->top->ghosts)
            stream->top--;
    } else if (stream->top->end_word == PROF_IMPL_END) {
        write_op(drain, OP_END, 0, ticks, 0, 0);
        stream->top--;
    } else {
        write_op(drain, OP_STRAY_END, stream->top->site, ticks, 0, 0);
    }
}

/* Whether a scoped block's begin was past a limit. Knowing that spares a search of a full stack. */
static bool began_past_limit(const struct stream *stream, uint64_t end_word, uint32_t position) {
    return RECORD_SITE(end_word) == SITE_OVERFLOW ||
           (stream->top >= stream->ceiling && stream->ceiling->end_word &&
            position - RECORD_POSITION(end_word) < position - stream->ceiling->position);
}

static struct open_block *find_block(const struct stream *stream, uint64_t end_word) {
    for (struct open_block *block = stream->top; block != stream->stack; block--)
        if (block->end_word == end_word)
            return block;
    return NULL;
}

/* The innermost block that is outside a scoped block whose begin was lost. The gap that has a
 * dropped begin may follow a cut, and keeps the ghosts that are from before that begin. */
static struct open_block *outside_lost_block(struct stream *stream, uint64_t handle,
                                             uint32_t position) {
    const uint32_t began = RECORD_POSITION(handle);
    struct open_block *block = stream->top;
    for (; block != stream->stack && position - block->position <= position - began; block--) {
        if (is_dropped_handle(handle) && !block->end_word && block->position - began <= 1) {
            block->ghosts = min_u64(block->ghosts, RECORD_SITE(handle) - SITE_DROPPED);
            return block->ghosts ? block : block - 1;
        }
    }
    return block;
}

static void end_scoped(struct drain *drain, const prof_impl_record *record, uint32_t position) {
    const struct open_block *block;
    if (is_dropped_handle(record->word) ||
        began_past_limit(drain->stream, record->word, position)) {
        drain->unreported[is_dropped_handle(record->word) ? LOSS_RING_FULL : LOSS_LIMIT]++;
        abandon_above(drain, outside_lost_block(drain->stream, record->word, position),
                      record->ticks, ABANDON_LEFT_OPEN);
        return;
    }
    block = find_block(drain->stream, record->word);
    if (!block) {
        write_op(drain, OP_STRAY_END, 0, record->ticks, 0, 0);
        return;
    }
    abandon_above(drain, block, record->ticks, ABANDON_LEFT_OPEN);
    write_op(drain, OP_END, 0, record->ticks, 0, 0);
    drain->stream->top--;
}

/* Does to the stack what the dropped events would have done. */
static void bridge_gap(struct drain *drain, const prof_impl_record *record,
                       const prof_impl_record *tally, uint32_t position) {
    struct stream *stream = drain->stream;
    struct open_block *kept = stream->top;
    if (is_dropped_handle(record->word) || RECORD_SITE(record->word) == SITE_OVERFLOW) {
        kept = outside_lost_block(stream, record->word, position);
    } else if (RECORD_SITE(record->word)) {
        /* If the scoped block is not here, it began before a cut and was around all that is. */
        kept = find_block(stream, RECORD_WITH_KIND(record->word, PROF_IMPL_END_SCOPED));
        kept = kept ? kept - 1 : stream->stack;
    }
    for (uint64_t pops = (uint32_t)tally->word; pops && kept != stream->stack; kept--) {
        if (kept->end_word == PROF_IMPL_END) {
            pops--;
        } else if (kept->end_word) {
            break;
        } else if (kept->ghosts > pops) {
            kept->ghosts -= pops;
            break;
        } else {
            pops -= kept->ghosts;
        }
    }
    catch_up(drain, LOSS_RING_FULL, &stream->dropped, tally->ticks);
    report_losses(drain, record->ticks);
    abandon_above(drain, kept, record->ticks, ABANDON_LOST);
    stream_push_ghosts(stream, tally->word >> 32, LOSS_RING_FULL, position);
}

/* A mark, or a counter's value. */
static void write_instant(struct drain *drain, enum op_kind kind, const prof_impl_record *record,
                          uint64_t bits) {
    const uint32_t site = RECORD_SITE(record->word);
    struct last_value *last;
    if (!is_site(site)) {
        drain->unreported[LOSS_LIMIT]++;
        return;
    }
    write_op(drain, kind, site, record->ticks, bits, 0);
    if (kind == OP_MARK)
        return;
    last = &drain->last_values[site];
    if (last->kind == OP_END)
        drain->counter_sites[drain->counter_count++] = site;
    if (drain->encoder.pen.ticks >= last->ticks)
        *last = (struct last_value){drain->encoder.pen.ticks, bits, kind};
}

static void write_switch(struct drain *drain, enum op_kind kind, uint64_t ticks) {
    uint64_t *latest = kind == OP_PAUSE ? &drain->pause_ticks : &drain->resume_ticks;
    write_op(drain, kind, 0, ticks, 0, 0);
    *latest = max_u64(*latest, drain->encoder.pen.ticks - drain->encoder.origin + 1);
}

/* Handles the event at the view's tail, of whatever kind. */
static void drain_event(struct drain *drain, struct ring_view *view) {
    const uint32_t position = view->tail;
    const prof_impl_record *stored = &view->records[position & view->mask];
    const prof_impl_record *record =
        &(prof_impl_record){shifted(drain->shift, stored->ticks), stored->word};
    const prof_impl_record *second = &view->records[(position + 1) & view->mask];
    const uint32_t kind = RECORD_KIND(record->word);
    view->tail += (uint32_t)min_u64(record_count(kind), view->head - position);
    switch (kind) {
    case PROF_IMPL_NEXT:
        end_bare(drain, record->ticks);
        begin_block(drain, record, position);
        break;
    case PROF_IMPL_BEGIN:
    case PROF_IMPL_BEGIN_SCOPED:
        begin_block(drain, record, position);
        break;
    case PROF_IMPL_END:
        end_bare(drain, record->ticks);
        break;
    case PROF_IMPL_END_SCOPED:
        end_scoped(drain, record, position);
        break;
    case PROF_IMPL_MARK:
        write_instant(drain, OP_MARK, record, 0);
        break;
    case PROF_IMPL_INT:
        write_instant(drain, OP_INT, record, second->word);
        break;
    case PROF_IMPL_UINT:
        write_instant(drain, OP_UINT, record, second->word);
        break;
    case PROF_IMPL_DOUBLE:
        write_instant(drain, OP_DOUBLE, record, second->word);
        break;
    case RECORD_FRAME:
        write_op(drain, OP_FRAME, 0, record->ticks, second->word, second->ticks);
        break;
    case RECORD_GAP:
        bridge_gap(drain, record, second, position);
        break;
    case RECORD_CUT:
        abandon_above(drain, drain->stream->stack, record->ticks, ABANDON_CUT);
        break;
    case RECORD_PAUSE:
    case RECORD_RESUME:
        write_switch(drain, kind == RECORD_PAUSE ? OP_PAUSE : OP_RESUME, record->ticks);
        break;
    default:
        break;
    }
}

/* Takes well-nested blocks at known sites, up to `stop` or the first record that is anything else.
 */
static void drain_blocks(struct drain *drain, struct ring_view *view, uint32_t stop) {
    struct stream *stream = drain->stream;
    const struct encoder *encoder = &drain->encoder;
    const prof_impl_record *const first = &view->records[view->tail & view->mask];
    const prof_impl_record *const end =
        first + min_u64(stop - view->tail, view->mask + 1 - (view->tail & view->mask));
    const struct open_block *const ceiling = stream->ceiling;
    const prof_impl_record *record = first;
    struct open_block *top = stream->top;
    const struct tick_shift shift = drain->shift;
    struct pen pen = encoder->pen;
    while (record < end) {
        const uint64_t word = record->word;
        const uint32_t kind = RECORD_KIND(word);
        const uint32_t tag = (uint32_t)word - kind;
        uint32_t op;
        if (kind != PROF_IMPL_BEGIN && kind != PROF_IMPL_BEGIN_SCOPED) {
            if (word != top->end_word || !word)
                break;
            pen_op(&pen, ENCODER_END_OP, shifted(shift, record->ticks));
            top--;
            record++;
        } else if (UNLIKELY(top >= ceiling)) {
            break;
        } else if (record + 1 < end && record[1].word == end_word_for(word)) {
            op = encoder_find(encoder, tag | OP_LEAF);
            if (UNLIKELY(!op)) {
                if (!is_site(tag >> 8) || encoder->table_count + CLOSING_OPS > FORMAT_MAX_TABLE)
                    break;
                op = encoder_op(&drain->encoder, OP_LEAF, tag >> 8);
            }
            pen_leaf(&pen, op, shifted(shift, record[0].ticks), shifted(shift, record[1].ticks));
            record += 2;
        } else {
            op = encoder_find(encoder, tag | OP_BEGIN);
            if (UNLIKELY(!op))
                break;
            pen_op(&pen, op, shifted(shift, record->ticks));
            *++top = (struct open_block){end_word_for(word),
                                         {pen.ticks},
                                         {tag >> 8},
                                         view->tail + (uint32_t)(record - first)};
            record++;
        }
    }
    drain->encoder.pen = pen;
    stream->top = top;
    stream->events += (uint64_t)(record - first);
    view->tail += (uint32_t)(record - first);
}

static struct events_record begin_chunk(struct drain *drain, struct stream *stream,
                                        uint64_t first_ticks) {
    drain->stream = stream;
    encoder_begin(&drain->encoder, max_u64(first_ticks, stream->ticks));
    for (const struct open_block *block = stream->stack + 1; block <= stream->top; block++)
        if (block->end_word)
            encoder_add_open(&drain->encoder, block->site, block->ticks);
    return (struct events_record){.stream = stream->id,
                                  .sequence = stream->sequence++,
                                  .events_before = stream->events,
                                  .lost_before = stream->lost,
                                  .tid = stream->tid,
                                  .name = text_of(stream->name)};
}

/* Positions wrap, and an old block must not seem young. */
static void cap_ages(struct stream *stream, uint32_t position) {
    for (struct open_block *block = stream->stack + 1; block <= stream->top; block++)
        block->position = position - (uint32_t)min_u64(position - block->position, INT32_MAX);
}

INTERNAL void drain_open(struct drain *drain, uint64_t origin, uint32_t max_records,
                         uint64_t tick_offset) {
    drain->encoder.origin = origin;
    drain->max_records = max_records;
    drain->shift = (struct tick_shift){tick_offset, tick_offset, UINT64_MAX};
}

INTERNAL bool drain_has_news(const struct stream *stream, const struct ring_view *view) {
    return view->tail != view->head || view->retired || view->dropped > stream->dropped ||
           view->nested > stream->nested;
}

INTERNAL struct body drain_chunk(struct drain *drain, struct stream *stream,
                                 struct ring_view *view) {
    const struct encoder *encoder = &drain->encoder;
    const uint32_t start = view->tail;
    const uint32_t count = (uint32_t)min_u64(view->head - start, drain->max_records);
    const uint64_t exit_ticks = view->retired ? shifted(drain->shift, view->exit_ticks) : 0;
    struct events_record header = begin_chunk(
        drain, stream,
        count ? shifted(drain->shift, view->records[start & view->mask].ticks) : exit_ticks);
    cap_ages(stream, start);
    while (view->tail - start < count && encoder->table_count + CLOSING_OPS <= FORMAT_MAX_TABLE) {
        drain_blocks(drain, view, start + count);
        if (view->tail - start < count)
            drain_event(drain, view);
    }
    if (view->tail == view->head) {
        catch_up(drain, LOSS_RING_FULL, &stream->dropped, view->dropped);
        catch_up(drain, LOSS_NESTED, &stream->nested, view->nested);
    }
    report_losses(drain, 0);
    if (view->tail == view->head && view->retired) {
        abandon_above(drain, stream->stack, exit_ticks, ABANDON_LEFT_OPEN);
        header.flags |= EVENTS_LAST;
    }
    if (encoder->pen.op != encoder->ops && encoder->first_ticks - encoder->origin < drain->horizon)
        header.flags |= EVENTS_LATE;
    stream->ticks = encoder->pen.ticks;
    drain->emitted += stream->events - header.events_before + stream->lost - header.lost_before;
    return encoder_finish(&drain->encoder, &header);
}

INTERNAL struct body drain_state(struct drain *drain, struct stream *stream) {
    struct events_record header = begin_chunk(drain, stream, 0);
    return encoder_finish(&drain->encoder, &header);
}
