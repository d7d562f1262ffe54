/* The formats of `prof export`. Each reads until the capture ends or the sink closes. */
#ifndef PROF_CLI_EXPORT_FORMATS_H
#define PROF_CLI_EXPORT_FORMATS_H

#include "../input/input.h"
#include "../output/sink.h"

void export_chrome(struct input *input, struct sink *sink, const struct arguments *arguments);
void export_perfetto(struct input *input, struct sink *sink, const struct arguments *arguments);
void export_folded(struct input *input, struct sink *sink, const struct arguments *arguments);
void export_csv(struct input *input, struct sink *sink, const struct arguments *arguments);

static inline bool is_exported_thread(const struct arguments *arguments, const prof_reader *reader,
                                      uint32_t thread) {
    return thread == PROF_NONE || arguments->all_threads ||
           !prof_reader_thread(reader, thread)->hidden;
}

/* What belongs to the whole process is there even if its thread is hidden. */
static inline bool is_exported(const struct arguments *arguments, const prof_reader *reader,
                               const prof_event *event) {
    return is_exported_thread(arguments, reader, event->thread) ||
           event->kind == PROF_EVENT_COUNTER || event->kind == PROF_EVENT_FRAME ||
           event->kind == PROF_EVENT_SPAN_END || event->kind == PROF_EVENT_PAUSE ||
           event->kind == PROF_EVENT_RESUME || event->detail->queue != PROF_NONE ||
           event->detail->scope != PROF_SCOPE_THREAD;
}

#endif
