/* Records in and out of bytes. The fields are in the order of docs/format.md. */
#include "records.h"

static uint8_t *put_numbers(uint8_t *at, const uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        at = put_varint(at, numbers[i]);
    return at;
}

static void take_numbers(struct cursor *in, uint64_t *const *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        *numbers[i] = take_varint(in);
}

#define PUT_NUMBERS(at, ...) \
    put_numbers(at, (const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__})))
#define TAKE_NUMBERS(in, ...) \
    take_numbers(in, (uint64_t *const[]){__VA_ARGS__}, COUNT_OF(((uint64_t *const[]){__VA_ARGS__})))

INTERNAL uint8_t *info_put(uint8_t *at, const struct info_record *info) {
    uint8_t *end = PUT_NUMBERS(at, info->flags, info->pid, info->start_ticks,
                               info->start_monotonic_ns, info->start_wall_ns);
    end = put_text(end, info->clock);
    end = put_text(end, info->program);
    end = put_text(end, info->host);
    return put_record(at, put_text(end, info->recorder));
}

INTERNAL bool info_take(struct cursor *in, struct info_record *info) {
    struct cursor fields = take_record(in);
    TAKE_NUMBERS(&fields, &info->flags, &info->pid, &info->start_ticks, &info->start_monotonic_ns,
                 &info->start_wall_ns);
    info->clock = take_text(&fields);
    info->program = take_text(&fields);
    info->host = take_text(&fields);
    info->recorder = take_text(&fields);
    return !fields.overrun;
}

INTERNAL uint8_t *trigger_put(uint8_t *at, const struct trigger_record *trigger) {
    uint8_t *end = PUT_NUMBERS(at, trigger->ns, trigger->duration_ns, trigger->frame);
    return put_record(at, put_text(put_text(end, trigger->cause), trigger->reason));
}

INTERNAL bool trigger_take(struct cursor *in, struct trigger_record *trigger) {
    struct cursor fields = take_record(in);
    TAKE_NUMBERS(&fields, &trigger->ns, &trigger->duration_ns, &trigger->frame);
    trigger->cause = take_text(&fields);
    trigger->reason = take_text(&fields);
    return !fields.overrun;
}

INTERNAL uint8_t *string_put(uint8_t *at, const struct string_record *string) {
    return put_record(at, put_text(put_varint(at, string->id), string->text));
}

INTERNAL bool string_take(struct cursor *in, struct string_record *string) {
    struct cursor fields = take_record(in);
    string->id = take_varint(&fields);
    string->text = take_text(&fields);
    return !fields.overrun;
}

INTERNAL uint8_t *site_put(uint8_t *at, const struct site_record *site) {
    return put_record(at, PUT_NUMBERS(at, site->id, site->name, site->file, site->line));
}

INTERNAL bool site_take(struct cursor *in, struct site_record *site) {
    struct cursor fields = take_record(in);
    TAKE_NUMBERS(&fields, &site->id, &site->name, &site->file, &site->line);
    return !fields.overrun;
}

INTERNAL uint8_t *sync_put(uint8_t *at, const struct sync_record *sync) {
    return put_record(at, PUT_NUMBERS(at, sync->ticks, sync->ns, sync->wall_ns, sync->horizon,
                                      sync->emitted, sync->ringless, sync->streams,
                                      sync->pause_ticks, sync->resume_ticks));
}

INTERNAL bool sync_take(struct cursor *in, struct sync_record *sync) {
    struct cursor fields = take_record(in);
    TAKE_NUMBERS(&fields, &sync->ticks, &sync->ns, &sync->wall_ns, &sync->horizon, &sync->emitted,
                 &sync->ringless, &sync->streams);
    sync->pause_ticks = take_optional(&fields);
    sync->resume_ticks = take_optional(&fields);
    return !fields.overrun;
}

INTERNAL uint8_t *counter_put(uint8_t *at, const struct counter_record *counter) {
    return put_record(at,
                      PUT_NUMBERS(at, counter->site, counter->kind, counter->ticks, counter->bits));
}

INTERNAL bool counter_take(struct cursor *in, struct counter_record *counter) {
    struct cursor fields = take_record(in);
    TAKE_NUMBERS(&fields, &counter->site, &counter->kind, &counter->ticks, &counter->bits);
    return !fields.overrun;
}

INTERNAL uint8_t *events_put(uint8_t *at, const struct events_record *events) {
    uint8_t *end = PUT_NUMBERS(at, events->stream, events->sequence, events->flags,
                               events->first_ticks, events->last_ticks, events->events_before,
                               events->lost_before, events->op_count, events->tid);
    return put_record(at, put_text(end, events->name));
}

INTERNAL bool events_take(struct cursor *in, struct events_record *events) {
    struct cursor fields = take_record(in);
    TAKE_NUMBERS(&fields, &events->stream, &events->sequence, &events->flags, &events->first_ticks,
                 &events->last_ticks, &events->events_before, &events->lost_before,
                 &events->op_count, &events->tid);
    events->name = take_text(&fields);
    return !fields.overrun;
}

INTERNAL uint8_t *op_put(uint8_t *at, const struct op_record *op) {
    return put_record(at, PUT_NUMBERS(at, op->kind, op->site, op->weight, op->flags));
}

INTERNAL bool op_take(struct cursor *in, struct op_record *op) {
    struct cursor fields = take_record(in);
    TAKE_NUMBERS(&fields, &op->kind, &op->site, &op->weight, &op->flags);
    return !fields.overrun;
}

INTERNAL struct op_record op_describe(enum op_kind kind, uint64_t site) {
    static const struct {
        uint8_t weight, flags;
    } kinds[OP_KIND_COUNT] = {
        [OP_END] = {1, 0},
        [OP_BEGIN] = {1, 0},
        [OP_LEAF] = {2, 0},
        [OP_MARK] = {1, 0},
        [OP_INT] = {1, OP_HAS_PAYLOAD},
        [OP_UINT] = {1, OP_HAS_PAYLOAD},
        [OP_DOUBLE] = {1, OP_HAS_PAYLOAD},
        [OP_FRAME] = {1, OP_HAS_PAYLOAD},
        [OP_PAUSE] = {0, 0},
        [OP_RESUME] = {0, 0},
        [OP_LOSS] = {0, OP_HAS_PAYLOAD},
        [OP_ABANDON] = {0, OP_HAS_PAYLOAD},
        [OP_STRAY_END] = {1, 0},
    };
    return (struct op_record){kind, site, kinds[kind].weight, kinds[kind].flags};
}
