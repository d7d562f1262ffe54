/* Chrome's trace event format: a JSON list of events, with times in microseconds. */
#include "../base/map.h"
#include "export.h"
#include "json.h"
#include "text.h"

#include <inttypes.h>
#include <math.h>

/* Above every Linux thread id. Frames take this one; a thread whose id is taken gets a later one.
 */
#define FIRST_MADE_UP_TID (UINT32_C(1) << 23)

struct chrome {
    struct sink *sink;
    struct site_names names;
    ARRAY(uint32_t) tids; /* by thread */
    struct map tids_taken;
    bool has_events, has_frames;
};

static uint32_t tid_of(struct chrome *chrome, uint32_t thread) {
    if (thread == PROF_NONE)
        return FIRST_MADE_UP_TID;
    ARRAY_COVER(chrome->tids, thread);
    if (!chrome->tids.items[thread]) {
        const uint64_t tid = prof_reader_thread(chrome->names.reader, thread)->tid;
        const bool usable = tid && tid < FIRST_MADE_UP_TID && !map_get(&chrome->tids_taken, tid);
        need(!usable || map_add(&chrome->tids_taken, tid, 1));
        chrome->tids.items[thread] = usable ? (uint32_t)tid : FIRST_MADE_UP_TID + 1 + thread;
    }
    return chrome->tids.items[thread];
}

/* Leaves the object open. `name` is JSON. */
static void begin_object(struct chrome *chrome, char phase, const char *name, uint32_t thread,
                         uint64_t ns) {
    sink_write(chrome->sink, chrome->has_events ? ",\n{\"name\":" : "\n{\"name\":");
    sink_write(chrome->sink, name);
    sink_print(chrome->sink,
               ",\"ph\":\"%c\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"ts\":%" PRIu64 ".%03u",
               phase, (uint32_t)prof_reader_capture(chrome->names.reader)->pid,
               tid_of(chrome, thread), ns / 1000, (unsigned)(ns % 1000));
    chrome->has_events = true;
}

static void begin_span(struct chrome *chrome, const char *name, uint32_t thread,
                       const prof_event *end) {
    begin_object(chrome, 'X', name, thread, end->begin_ns);
    sink_print(chrome->sink, ",\"dur\":%" PRIu64 ".%03u", end->duration_ns / 1000,
               (unsigned)(end->duration_ns % 1000));
}

/* A block that is not whole gets a name of its own, so that a viewer's statistics for the plain
 * name are those of `prof stats`. */
static void write_block(struct chrome *chrome, const prof_event *end) {
    const char *name = site_name(&chrome->names, end->site);
    const size_t size = strlen(name) + sizeof " (unfinished)";
    char *renamed;
    if (end->cause == PROF_CAUSE_NONE) {
        begin_span(chrome, name, end->thread, end);
        sink_write(chrome->sink, "}");
        return;
    }
    renamed = needed(malloc(size));
    (void)snprintf(renamed, size, "%.*s (unfinished)\"", (int)strlen(name) - 1, name);
    begin_span(chrome, renamed, end->thread, end);
    sink_print(chrome->sink, ",\"args\":{\"why\":\"%s\"}}", cause_phrase(end->cause));
    free(renamed);
}

static void write_event(struct chrome *chrome, const prof_event *event) {
    switch (event->kind) {
    case PROF_EVENT_END:
        write_block(chrome, event);
        break;
    case PROF_EVENT_MARK:
        begin_object(chrome, 'i', site_name(&chrome->names, event->site), event->thread,
                     event->time_ns);
        sink_write(chrome->sink, ",\"s\":\"t\"}");
        break;
    case PROF_EVENT_COUNTER:
        if (event->value.type == PROF_NUMBER_DOUBLE && !isfinite(event->value.as.d))
            break; /* The format has no such values. */
        begin_object(chrome, 'C', site_name(&chrome->names, event->site), event->thread,
                     event->time_ns);
        sink_print(chrome->sink, ",\"args\":{\"value\":%s}}", number_text(event->value).text);
        break;
    case PROF_EVENT_FRAME:
        if (event->cause != PROF_CAUSE_NONE)
            break;
        chrome->has_frames = true;
        begin_span(chrome, "\"(frame)\"", PROF_NONE, event);
        sink_print(chrome->sink, ",\"args\":{\"frame\":%" PRIu64 "}}", event->value.as.u - 1);
        break;
    case PROF_EVENT_PAUSE:
    case PROF_EVENT_RESUME:
        begin_object(chrome, 'i', event->kind == PROF_EVENT_PAUSE ? "\"(pause)\"" : "\"(resume)\"",
                     event->thread, event->time_ns);
        sink_write(chrome->sink, ",\"s\":\"p\"}");
        break;
    case PROF_EVENT_LOSS:
        begin_object(chrome, 'i', "\"(events lost)\"", event->thread, event->time_ns);
        sink_print(chrome->sink, ",\"s\":\"t\",\"args\":{\"count\":%" PRIu64 ",\"why\":\"%s\"}}",
                   event->value.as.u, cause_phrase(event->cause));
        break;
    default:
        break;
    }
}

static void write_name(struct chrome *chrome, const char *what, uint32_t thread, const char *text) {
    char *name = name_ready(text, true);
    begin_object(chrome, 'M', what, thread, 0);
    sink_write(chrome->sink, ",\"args\":{\"name\":");
    sink_write(chrome->sink, name);
    sink_write(chrome->sink, "}}");
    free(name);
}

void export_chrome(prof_reader *reader, struct sink *sink) {
    struct chrome chrome = {.sink = sink, .names = {.reader = reader, .as_json = true}};
    const prof_capture *capture;
    sink_write(sink, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    for (const prof_event *event; sink_is_open(sink) && (event = prof_reader_next(reader));)
        write_event(&chrome, event);
    capture = prof_reader_capture(reader);
    for (uint32_t i = 0; i < capture->thread_count; i++)
        write_name(&chrome, "\"thread_name\"", i, prof_reader_thread(reader, i)->name);
    if (chrome.has_frames)
        write_name(&chrome, "\"thread_name\"", PROF_NONE, "Frames");
    write_name(&chrome, "\"process_name\"", capture->thread_count ? 0 : PROF_NONE,
               capture->program);
    sink_write(sink, "\n]}\n");
    site_names_free(&chrome.names);
    free(chrome.tids.items);
    free(chrome.tids_taken.slots);
}
