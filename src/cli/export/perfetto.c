/* Perfetto's track events. A thread's blocks go out as they begin and end. All else that lasts goes
 * out at its end, on the first row of its kind that is free by then. */
#include "../output/details.h"
#include "../output/text.h"
#include "formats.h"
#include "packets.h"

#include <math.h>

#define MOST_ROWS 256 /* past these, each slice has a track of its own */
#define FIRST_MADE_UP_TID (UINT64_C(1) << 30)

struct thread_tracks {
    uint64_t blocks, states; /* 0 until they are needed */
    uint64_t last_ns, switch_ns;
};

struct rows {
    ARRAY(struct row {
        uint64_t track;
        uint64_t free_ns;
    })
    list;
};

struct perfetto {
    struct packets packets;
    const prof_reader *reader;
    const struct arguments *arguments;
    uint64_t ids, flows; /* given so far to tracks, and to arrows */
    ARRAY(struct thread_tracks) threads;
    ARRAY(struct rows) rows;
    struct map rows_by_key;  /* to the index + 1 */
    struct map track_by_key; /* of processes, counters, and threads that only have samples */
};

/* ---- Tracks ---- */

static uint64_t pid_of(const struct perfetto *perfetto, uint32_t thread) {
    return max_u64(thread == PROF_NONE ? prof_reader_capture(perfetto->reader)->pid
                                       : prof_reader_thread(perfetto->reader, thread)->pid,
                   1);
}

static uint64_t known_track(struct perfetto *perfetto, uint64_t key,
                            struct track_description track) {
    if (!map_get(&perfetto->track_by_key, key)) {
        track.track = ++perfetto->ids;
        need(map_add(&perfetto->track_by_key, key, (uint32_t)track.track));
        packets_describe(&perfetto->packets, &track);
    }
    return map_get(&perfetto->track_by_key, key);
}

static uint64_t process_track(struct perfetto *perfetto, uint32_t thread) {
    const char *program = thread == PROF_NONE
                              ? prof_reader_capture(perfetto->reader)->program
                              : prof_reader_thread(perfetto->reader, thread)->program;
    return known_track(
        perfetto, pid_of(perfetto, thread),
        (struct track_description){.pid = pid_of(perfetto, thread), .name = program});
}

static void describe_thread(struct perfetto *perfetto, uint32_t index) {
    const prof_thread *thread = prof_reader_thread(perfetto->reader, index);
    process_track(perfetto, index);
    packets_describe(
        &perfetto->packets,
        &(struct track_description){.track = perfetto->threads.items[index].blocks,
                                    .pid = pid_of(perfetto, index),
                                    .tid = thread->tid ? thread->tid : FIRST_MADE_UP_TID + index,
                                    .name = thread->name});
}

static uint64_t thread_track(struct perfetto *perfetto, uint32_t thread) {
    if (thread == PROF_NONE)
        return process_track(perfetto, thread);
    ARRAY_COVER(perfetto->threads, thread);
    if (!perfetto->threads.items[thread].blocks) {
        perfetto->threads.items[thread].blocks = ++perfetto->ids;
        describe_thread(perfetto, thread);
    }
    return perfetto->threads.items[thread].blocks;
}

static uint64_t new_track(struct perfetto *perfetto, uint64_t parent, const char *kind,
                          const char *name) {
    char *text = formatted_text("%s%s%s", kind, *name ? ": " : "", name);
    packets_describe(
        &perfetto->packets,
        &(struct track_description){.track = ++perfetto->ids, .parent = parent, .name = text});
    free(text);
    return perfetto->ids;
}

static uint64_t free_row(struct perfetto *perfetto, const prof_event *event, const char *kind,
                         const char *name) {
    const uint64_t parent = process_track(perfetto, event->thread);
    const uint64_t key =
        hash_u64(hash_bytes(kind, strlen(kind)) + parent) + hash_bytes(name, strlen(name));
    struct rows *rows;
    size_t at = 0;
    if (!map_get(&perfetto->rows_by_key, key))
        need(ARRAY_PUSH(perfetto->rows, (struct rows){0}) &&
             map_add(&perfetto->rows_by_key, key, (uint32_t)perfetto->rows.count));
    rows = &perfetto->rows.items[map_get(&perfetto->rows_by_key, key) - 1];
    while (at < rows->list.count && rows->list.items[at].free_ns > event->begin_ns)
        at++;
    if (at == MOST_ROWS)
        return new_track(perfetto, parent, kind, name);
    if (at == rows->list.count)
        need(
            ARRAY_PUSH(rows->list, (struct row){.track = new_track(perfetto, parent, kind, name)}));
    rows->list.items[at].free_ns = event->begin_ns + event->duration_ns;
    return rows->list.items[at].track;
}

/* ---- Events ---- */

static const char *name_at(const struct perfetto *perfetto, uint32_t site) {
    return site == PROF_NONE ? "" : prof_reader_site(perfetto->reader, site)->name;
}

static struct track_event with_name(struct perfetto *perfetto, const prof_event *event,
                                    struct track_event out) {
    if (event->site != PROF_NONE) {
        out.name = paths_site_name(&perfetto->packets.names, perfetto->reader, event->site);
        out.category = prof_reader_site(perfetto->reader, event->site)->category;
    }
    out.text = *event->detail->text ? event->detail->text : NULL;
    return out;
}

static void write_named(struct perfetto *perfetto, const char *name, struct track_event out) {
    out.name = paths_name(&perfetto->packets.names, name);
    packets_event(&perfetto->packets, &out);
}

static void write_end(struct perfetto *perfetto, uint64_t track, uint64_t ns, json_t *args) {
    packets_event(&perfetto->packets,
                  &(struct track_event){.type = SLICE_END, .track = track, .ns = ns, .args = args});
}

/* An instant at each end holds the arrow, since a slice may have gone out already. */
static void write_arrow(struct perfetto *perfetto, const char *name, const prof_event *event,
                        uint64_t track, uint64_t ns) {
    const prof_detail *detail = event->detail;
    uint64_t flow;
    if (detail->other_thread == PROF_NONE ||
        !is_exported_thread(perfetto->arguments, perfetto->reader, detail->other_thread))
        return;
    flow = ++perfetto->flows;
    write_named(perfetto, name,
                (struct track_event){.type = SLICE_INSTANT,
                                     .track = thread_track(perfetto, detail->other_thread),
                                     .ns = detail->other_ns,
                                     .flow = flow});
    write_named(perfetto, name,
                (struct track_event){.type = SLICE_INSTANT,
                                     .track = track,
                                     .ns = max_u64(ns, detail->other_ns),
                                     .flow = flow,
                                     .ends_flow = true});
}

static void write_block_edge(struct perfetto *perfetto, const prof_event *event, bool begins) {
    const uint64_t track = thread_track(perfetto, event->thread);
    uint64_t *ns = &perfetto->threads.items[event->thread].last_ns;
    *ns = max_u64(*ns, begins ? event->time_ns : event->begin_ns + event->duration_ns);
    if (begins) {
        const struct track_event out = with_name(
            perfetto, event, (struct track_event){.type = SLICE_BEGIN, .track = track, .ns = *ns});
        packets_event(&perfetto->packets, &out);
    } else if (!event->detail->is_suspended) {
        write_end(perfetto, track, *ns, args_and_details_of(perfetto->reader, event));
    }
}

/* Returns its track. */
static uint64_t write_on_row(struct perfetto *perfetto, const prof_event *event, const char *kind,
                             const char *name) {
    const struct track_event out =
        with_name(perfetto, event,
                  (struct track_event){.type = SLICE_BEGIN,
                                       .track = free_row(perfetto, event, kind, name),
                                       .ns = event->begin_ns});
    const bool is_frame = event->kind == PROF_EVENT_FRAME;
    if (is_frame)
        write_named(perfetto, "(frame)", out);
    else
        packets_event(&perfetto->packets, &out);
    write_end(perfetto, out.track, event->begin_ns + event->duration_ns,
              is_frame ? json_pack("{so}", "frame", json_of_count(event->value.as.u - 1))
                       : args_and_details_of(perfetto->reader, event));
    return out.track;
}

static void write_instant(struct perfetto *perfetto, const prof_event *event, const char *name) {
    const bool is_shared = event->detail->scope != PROF_SCOPE_THREAD ||
                           event->kind == PROF_EVENT_PAUSE || event->kind == PROF_EVENT_RESUME;
    struct track_event out =
        with_name(perfetto, event,
                  (struct track_event){
                      .type = SLICE_INSTANT,
                      .track = (is_shared ? process_track : thread_track)(perfetto, event->thread),
                      .ns = event->time_ns,
                      .args = args_and_details_of(perfetto->reader, event)});
    if (event->kind == PROF_EVENT_LOSS)
        json_offer(out.args, "count", json_of_count(event->value.as.u));
    out.name = name ? paths_name(&perfetto->packets.names, name) : out.name;
    packets_event(&perfetto->packets, &out);
}

static void write_counter(struct perfetto *perfetto, const prof_event *event) {
    const prof_site *site = prof_reader_site(perfetto->reader, event->site);
    const uint64_t parent = process_track(perfetto, event->thread);
    const uint64_t track = known_track(
        perfetto, hash_bytes(site->name, strlen(site->name)) + parent,
        (struct track_description){.parent = parent, .name = site->name, .unit = site->unit});
    if (event->value.type != PROF_NUMBER_DOUBLE || isfinite(event->value.as.d))
        packets_event(&perfetto->packets, &(struct track_event){.type = COUNTER_VALUE,
                                                                .track = track,
                                                                .ns = event->time_ns,
                                                                .value = event->value});
}

static void write_switch(struct perfetto *perfetto, const prof_event *event) {
    const uint64_t parent = thread_track(perfetto, event->thread);
    struct thread_tracks *thread = &perfetto->threads.items[event->thread];
    char name[16];
    thread->switch_ns = max_u64(thread->switch_ns, event->time_ns);
    if (thread->states)
        write_end(perfetto, thread->states, thread->switch_ns,
                  ends_known_stretch(event) ? NULL
                                            : json_pack("{ss}", "why", cause_phrase(event->cause)));
    else
        thread->states = new_track(perfetto, parent, "State", "");
    (void)snprintf(name, sizeof name, "(%s)",
                   state_word(event->kind == PROF_EVENT_SWITCH_IN ? PROF_THREAD_RUNNING
                                                                  : event->detail->state));
    write_named(perfetto, name,
                (struct track_event){.type = SLICE_BEGIN,
                                     .track = thread->states,
                                     .ns = thread->switch_ns,
                                     .args = details_of(perfetto->reader, event)});
}

static void write_sample(struct perfetto *perfetto, const prof_event *event) {
    const uint64_t pid = pid_of(perfetto, event->thread);
    thread_track(perfetto, event->thread);
    if (event->thread == PROF_NONE)
        known_track(perfetto, (uint64_t)event->detail->tid << 32,
                    (struct track_description){
                        .pid = pid, .tid = event->detail->tid, .name = event->detail->text});
    packets_sample(&perfetto->packets, perfetto->reader, event, pid);
}

static void write_event(struct perfetto *perfetto, const prof_event *event) {
    const uint32_t queue = event->detail->queue;
    switch (event->kind) {
    case PROF_EVENT_BEGIN:
    case PROF_EVENT_CONTINUE:
    case PROF_EVENT_END:
    case PROF_EVENT_SUSPEND:
        write_block_edge(perfetto, event,
                         event->kind == PROF_EVENT_BEGIN || event->kind == PROF_EVENT_CONTINUE);
        break;
    case PROF_EVENT_LATE_BLOCK:
        write_arrow(perfetto, "(submit)", event,
                    write_on_row(perfetto, event, queue == PROF_NONE ? "After the fact" : "GPU",
                                 name_at(perfetto, queue)),
                    event->begin_ns);
        break;
    case PROF_EVENT_FRAME:
        if (event->cause == PROF_CAUSE_NONE)
            write_on_row(perfetto, event, "Frames", name_at(perfetto, event->site));
        break;
    case PROF_EVENT_SPAN_END:
        if (event->site != PROF_NONE)
            write_on_row(perfetto, event, "Spans", "");
        break;
    case PROF_EVENT_WAIT_END:
        write_on_row(perfetto, event, "Waits", name_at(perfetto, event->site));
        if (!event->detail->is_lock)
            write_arrow(perfetto, "(woken)", event, thread_track(perfetto, event->thread),
                        event->time_ns);
        break;
    case PROF_EVENT_LOCK_RELEASE:
        write_on_row(perfetto, event, "Holds", name_at(perfetto, event->site));
        break;
    case PROF_EVENT_LINK_TO:
        write_arrow(perfetto, "(link)", event, thread_track(perfetto, event->thread),
                    event->time_ns);
        break;
    case PROF_EVENT_MARK:
    case PROF_EVENT_MESSAGE:
        write_instant(perfetto, event, NULL);
        break;
    case PROF_EVENT_PAUSE:
    case PROF_EVENT_RESUME:
    case PROF_EVENT_LOSS:
        write_instant(perfetto, event,
                      event->kind == PROF_EVENT_LOSS    ? "(events lost)"
                      : event->kind == PROF_EVENT_PAUSE ? "(pause)"
                                                        : "(resume)");
        break;
    case PROF_EVENT_COUNTER:
        write_counter(perfetto, event);
        break;
    case PROF_EVENT_SAMPLE:
        write_sample(perfetto, event);
        break;
    default:
        if (is_switch(event) && event->thread != PROF_NONE)
            write_switch(perfetto, event);
    }
}

/* A thread's last name is known only now. */
static void finish_threads(struct perfetto *perfetto, uint64_t end_ns) {
    for (uint32_t i = 0; i < perfetto->threads.count; i++) {
        const struct thread_tracks *thread = &perfetto->threads.items[i];
        if (thread->blocks)
            describe_thread(perfetto, i);
        if (thread->states)
            write_end(perfetto, thread->states,
                      max_u64(thread->switch_ns, end_of_switches(perfetto->reader, i, end_ns)),
                      NULL);
    }
}

void export_perfetto(struct input *input, struct sink *sink, const struct arguments *arguments) {
    struct perfetto perfetto = {
        .packets.sink = sink, .reader = input->reader, .arguments = arguments};
    for (const prof_event *event; sink_is_open(sink) && (event = input_next(input));)
        if (is_exported(arguments, input->reader, event))
            write_event(&perfetto, event);
    process_track(&perfetto, PROF_NONE);
    finish_threads(&perfetto, input_window(input).last);
    for (size_t i = 0; i < perfetto.rows.count; i++)
        free(perfetto.rows.items[i].list.items);
    packets_free(&perfetto.packets);
    free(perfetto.threads.items);
    free(perfetto.rows.items);
    free(perfetto.rows_by_key.slots);
    free(perfetto.track_by_key.slots);
}
