/* Live allocations are in a hash table by address and pool, since one pool may be carved out of
 * another. */
#include "heap.h"

#include <strings.h>

static size_t home_of(const struct heap *heap, uint64_t address) {
    return (size_t)(hash_u64(address) >> 32) & heap->live_mask;
}

static struct allocation *place_of(const struct heap *heap, uint64_t address, uint32_t pool) {
    size_t at = home_of(heap, address);
    while (heap->live[at].address &&
           (heap->live[at].address != address || heap->live[at].uses[USE_POOL] != pool))
        at = (at + 1) & heap->live_mask;
    return &heap->live[at];
}

static void grow_table(struct heap *heap) {
    struct allocation *old = heap->live;
    const size_t count = old ? heap->live_mask + 1 : 0;
    heap->live_mask = old ? 2 * count - 1 : 1023;
    heap->live = needed(calloc(heap->live_mask + 1, sizeof *old));
    for (size_t i = 0; i < count; i++)
        if (old[i].address)
            *place_of(heap, old[i].address, old[i].uses[USE_POOL]) = old[i];
    free(old);
}

/* Those after it move up, as far as their homes allow. */
static void vacate(struct heap *heap, size_t hole) {
    for (size_t at = (hole + 1) & heap->live_mask; heap->live[at].address;
         at = (at + 1) & heap->live_mask) {
        if (((at - home_of(heap, heap->live[at].address)) & heap->live_mask) >=
            ((at - hole) & heap->live_mask)) {
            heap->live[hole] = heap->live[at];
            hole = at;
        }
    }
    heap->live[hole].address = 0;
}

static uint32_t use_for(struct heap *heap, enum use_kind kind, uint32_t name, uint32_t line) {
    const uint64_t key = (uint64_t)name << 32 | line;
    if (!map_get(&heap->uses[kind].by_key, key))
        need(ARRAY_PUSH(heap->uses[kind].list, ((struct use){.name = name, .line = line})) &&
             map_add(&heap->uses[kind].by_key, key, (uint32_t)heap->uses[kind].list.count));
    return map_get(&heap->uses[kind].by_key, key) - 1;
}

static void count_in(struct use *use, uint64_t size, bool is_freed) {
    use->count += !is_freed;
    use->bytes += is_freed ? 0 : size;
    use->live_count += is_freed ? UINT64_MAX : 1;
    use->live_bytes += is_freed ? 0 - size : size;
    use->peak_bytes = max_u64(use->peak_bytes, use->live_bytes);
}

static void count_everywhere(struct heap *heap, const struct allocation *allocation,
                             bool is_freed) {
    count_in(&heap->all, allocation->size, is_freed);
    for (size_t kind = 0; kind < USE_KINDS; kind++)
        count_in(&heap->uses[kind].list.items[allocation->uses[kind]], allocation->size, is_freed);
}

/* The steps double in length as often as it takes. */
static void step_to(struct heap *heap, uint64_t ns) {
    while (minus_u64(ns, heap->first_ns) / heap->step_ns >= heap->step_count) {
        if (heap->step_count < HEAP_STEPS) {
            heap->steps[heap->step_count++] = heap->all.live_bytes;
            continue;
        }
        heap->step_ns *= 2;
        heap->step_count /= 2;
        for (size_t i = 0; i < heap->step_count; i++)
            heap->steps[i] = max_u64(heap->steps[2 * i], heap->steps[2 * i + 1]);
    }
}

static uint32_t line_of_caller(const struct calls *calls) {
    for (size_t i = 0; i < calls->stack.count; i++)
        if (strncmp(paths_text(&calls->paths, calls->stack.items[i].function), "operator new",
                    strlen("operator new")) != 0)
            return calls->stack.items[i].line;
    return 0;
}

static void add_allocation(struct heap *heap, const prof_reader *reader, const prof_event *event,
                           struct allocation *place, uint32_t pool) {
    const uint32_t block = event->detail->block;
    if (place->address) {
        heap->missed_frees++;
        count_everywhere(heap, place, true);
    }
    calls_spell(&heap->calls, reader, event->detail);
    *place = (struct allocation){event->detail->id, event->value.as.u, {pool}};
    place->uses[USE_BLOCK] =
        use_for(heap, USE_BLOCK,
                block == PROF_NONE ? 0 : paths_site_name(&heap->calls.paths, reader, block), 0);
    place->uses[USE_STACK] =
        use_for(heap, USE_STACK, calls_path(&heap->calls, 0), line_of_caller(&heap->calls));
    if (heap->all.live_bytes + place->size > heap->all.peak_bytes)
        heap->peak_ns = event->time_ns;
    count_everywhere(heap, place, false);
    heap->steps[heap->step_count - 1] =
        max_u64(heap->steps[heap->step_count - 1], heap->all.live_bytes);
}

static void take_memory_event(struct heap *heap, const struct input *input,
                              const prof_event *event) {
    const uint32_t pool =
        use_for(heap, USE_POOL, paths_site_name(&heap->calls.paths, input->reader, event->site), 0);
    struct allocation *place;
    if (heap->all.live_count * 3 >= heap->live_mask * 2)
        grow_table(heap);
    if (!heap->step_ns) {
        heap->first_ns = input_window(input).first;
        heap->step_ns = MICROSECOND;
        heap->step_count = 1;
    }
    step_to(heap, event->time_ns);
    place = place_of(heap, event->detail->id, pool);
    if (event->kind == PROF_EVENT_ALLOC) {
        add_allocation(heap, input->reader, event, place, pool);
    } else if (place->address) {
        heap->frees++;
        count_everywhere(heap, place, true);
        vacate(heap, (size_t)(place - heap->live));
    } else {
        heap->unknown_frees++;
    }
}

static void end_frame(struct heap *heap, const prof_event *event) {
    if (event->cause == PROF_CAUSE_NONE) {
        durations_add(&heap->frame_counts, heap->all.count - heap->at_frame.count);
        durations_add(&heap->frame_bytes, heap->all.bytes - heap->at_frame.bytes);
    }
    heap->at_frame = heap->all;
}

void heap_read(struct heap *heap, struct input *input, const struct arguments *arguments) {
    for (const prof_event *event; (event = input_next(input));) {
        heap->pauses += event->kind == PROF_EVENT_PAUSE;
        if (is_chosen_frame(arguments, input->reader, event))
            end_frame(heap, event);
        if ((event->kind == PROF_EVENT_ALLOC || event->kind == PROF_EVENT_FREE) &&
            event->detail->id &&
            (!arguments->pool ||
             strcasecmp(arguments->pool, prof_reader_site(input->reader, event->site)->name) == 0))
            take_memory_event(heap, input, event);
    }
    if (heap->step_ns)
        step_to(heap, input_window(input).last);
}

void heap_free(struct heap *heap) {
    for (size_t kind = 0; kind < USE_KINDS; kind++) {
        free(heap->uses[kind].list.items);
        free(heap->uses[kind].by_key.slots);
    }
    calls_free(&heap->calls);
    durations_free(&heap->frame_counts);
    durations_free(&heap->frame_bytes);
    free(heap->live);
}
