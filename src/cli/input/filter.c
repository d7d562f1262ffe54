/* It follows every thread's open blocks from the capture's start, so that it can begin them as the
 * window opens and end them as it closes. */
#include "filter.h"

#include "../../base/parse.h"
#include "../output/text.h"

struct held_block {
    uint64_t begin_ns;
    uint32_t site;
    uint32_t depth; /* how many of those around it are selected */
    bool is_selected;
};

struct held_thread {
    ARRAY(struct held_block) blocks;
    const char *judged_name;
    bool is_selected;
};

struct wanted_name {
    struct text text;
    bool has_matched;
};
typedef ARRAY(struct wanted_name) wanted_names;

struct filter {
    const struct arguments *arguments;
    const prof_reader *reader;
    bool skip_begins;
    struct span time, frames;
    wanted_names threads, categories;

    enum { WINDOW_AHEAD, WINDOW_OPEN, WINDOW_PAST } phase;
    bool has_passed_after, has_passed_before, has_reached_frames, has_frames;
    struct span window, frames_seen;

    ARRAY(struct held_thread) held;
    ARRAY(uint8_t) site_verdicts; /* 1 + whether its category is selected */
    const prof_detail *no_detail;
    ARRAY(prof_event) queue;
    size_t next;
};

/* ---- Options ---- */

static bool take_time(const char *text, size_t size, uint64_t *ns) {
    return (take_count(text, size, ns) && !*ns) ||
           parse_duration(parse_trim((struct text){text, size}), ns);
}

/* FROM..TO or FROM-TO, with either left out; or one value for both. */
static bool take_span(const char *text, bool (*take)(const char *, size_t, uint64_t *),
                      struct span *span) {
    const char *middle = strstr(text, "..") ? strstr(text, "..") : strchr(text, '-');
    const char *to = !middle ? text : middle + (*middle == '-' ? 1 : 2);
    return (*text && middle == text
                ? *to != '\0'
                : take(text, middle ? (size_t)(middle - text) : strlen(text), &span->first)) &&
           (!*to || take(to, strlen(to), &span->last)) && span->first <= span->last;
}

bool filter_take_spans(const struct arguments *arguments, struct span *time, struct span *frames) {
    *time = *frames = (struct span){0, UINT64_MAX};
    if (arguments->time &&
        (!take_span(arguments->time, take_time, time) || time->first == time->last))
        return !misuse(arguments->command,
                       "--time takes two rising times with their units, such as 2s..2.5s, not %s",
                       arguments->time);
    if (arguments->frames && !take_span(arguments->frames, take_count, frames))
        return !misuse(arguments->command,
                       "--frames takes a number or two rising ones, such as 100..199, not %s",
                       arguments->frames);
    return true;
}

static void want_names(wanted_names *names, const word_list *words, const char *dividers) {
    for (size_t i = 0; i < words->count; i++) {
        for (const char *at = words->items[i];; at++) {
            const size_t size = strcspn(at, dividers);
            need(ARRAY_PUSH(*names,
                            ((struct wanted_name){parse_trim((struct text){at, size}), false})));
            if (!*(at += size))
                break;
        }
    }
}

bool filter_create(struct filter **filter, const struct arguments *arguments, bool skip_begins) {
    struct filter made = {.arguments = arguments, .skip_begins = skip_begins};
    *filter = NULL;
    if (!filter_take_spans(arguments, &made.time, &made.frames))
        return false;
    want_names(&made.threads, &arguments->threads, "");
    want_names(&made.categories, &arguments->categories, ",");
    if (has_window(arguments) || arguments->series || made.threads.count || made.categories.count)
        *filter = memcpy(needed(malloc(sizeof made)), &made, sizeof made);
    return true;
}

void filter_destroy(struct filter *filter) {
    if (!filter)
        return;
    for (size_t i = 0; i < filter->held.count; i++)
        free(filter->held.items[i].blocks.items);
    free(filter->held.items);
    free(filter->threads.items);
    free(filter->categories.items);
    free(filter->site_verdicts.items);
    free(filter->queue.items);
    free(filter);
}

/* ---- Threads and categories ---- */

static bool is_wanted(wanted_names *names, const char *name) {
    bool any = false;
    for (struct wanted_name *wanted = names->items; *name && wanted != names->items + names->count;
         wanted++) {
        const bool is_prefix =
            wanted->text.size && wanted->text.bytes[wanted->text.size - 1] == '*';
        const struct text start = {wanted->text.bytes, wanted->text.size - is_prefix};
        const bool matches =
            text_loose_hash(start) ==
            text_loose_hash(is_prefix ? (struct text){name, strnlen(name, start.size)}
                                      : text_of(name));
        wanted->has_matched |= matches;
        any |= matches;
    }
    return any;
}

static bool is_wanted_thread(struct filter *filter, const char *name, const char *group,
                             uint64_t tid) {
    const bool by_name = is_wanted(&filter->threads, name);
    const bool by_group = is_wanted(&filter->threads, group);
    return is_wanted(&filter->threads, number_text((prof_number){PROF_NUMBER_UINT, {tid}}).text) ||
           by_name || by_group;
}

static bool is_on_selected_thread(struct filter *filter, const prof_event *event) {
    const prof_thread *thread = prof_reader_thread(filter->reader, event->thread);
    struct held_thread *held = thread ? &filter->held.items[event->thread] : NULL;
    if (!filter->threads.count)
        return true;
    if (!held)
        return is_wanted_thread(filter, event->detail->text, "", event->detail->tid);
    if (held->judged_name != thread->name)
        held->is_selected = is_wanted_thread(filter, thread->name, thread->group, thread->tid);
    held->judged_name = thread->name;
    return held->is_selected;
}

static bool is_in_selected_category(struct filter *filter, uint32_t site) {
    if (!filter->categories.count || site == PROF_NONE)
        return !filter->categories.count;
    ARRAY_COVER(filter->site_verdicts, site);
    if (!filter->site_verdicts.items[site])
        filter->site_verdicts.items[site] =
            1U + is_wanted(&filter->categories, prof_reader_site(filter->reader, site)->category);
    return filter->site_verdicts.items[site] == 2;
}

static const struct held_block *innermost_held(const struct filter *filter, uint32_t thread) {
    const struct held_thread *held = thread == PROF_NONE ? NULL : &filter->held.items[thread];
    return held && held->blocks.count ? &held->blocks.items[held->blocks.count - 1] : NULL;
}

static uint32_t selected_depth(const struct filter *filter, uint32_t thread) {
    const struct held_block *block = innermost_held(filter, thread);
    return block ? block->depth + block->is_selected : 0;
}

/* For any event but a block's own. */
static bool is_selected(struct filter *filter, const prof_event *event) {
    const struct held_block *block = innermost_held(filter, event->thread);
    switch (event->kind) {
    case PROF_EVENT_FRAME:
    case PROF_EVENT_PAUSE:
    case PROF_EVENT_RESUME:
    case PROF_EVENT_LOSS:
    case PROF_EVENT_SWITCHES_LOST:
    case PROF_EVENT_SAMPLES_LOST:
    case PROF_EVENT_MODULE_LOAD:
    case PROF_EVENT_MODULE_UNLOAD:
        return true;
    case PROF_EVENT_COUNTER:
        return is_in_selected_category(filter, event->site);
    case PROF_EVENT_MARK:
    case PROF_EVENT_MESSAGE:
    case PROF_EVENT_LATE_BLOCK:
    case PROF_EVENT_SPAN_BEGIN:
    case PROF_EVENT_SPAN_END:
        return is_in_selected_category(filter, event->site) && is_on_selected_thread(filter, event);
    case PROF_EVENT_SWITCH_OUT:
    case PROF_EVENT_SWITCH_IN:
    case PROF_EVENT_FIBER_SWITCH:
        return is_on_selected_thread(filter, event);
    case PROF_EVENT_ARG:
    case PROF_EVENT_COLOR:
    case PROF_EVENT_JOB:
    case PROF_EVENT_STACK:
        return block ? block->is_selected
                     : !filter->categories.count && is_on_selected_thread(filter, event);
    case PROF_EVENT_FREE: /* Its allocation may have been anywhere. */
        return filter->arguments->command->options & OPTION_POOL ||
               (is_on_selected_thread(filter, event) &&
                (!filter->categories.count || selected_depth(filter, event->thread)));
    default:
        return is_on_selected_thread(filter, event) &&
               (!filter->categories.count || selected_depth(filter, event->thread));
    }
}

/* ---- The window ---- */

static bool has_times(const prof_event *event) {
    return event->duration_ns && event->kind != PROF_EVENT_SAMPLE;
}

static void pass_on(struct filter *filter, prof_event event) {
    if (filter->skip_begins &&
        (event.kind == PROF_EVENT_BEGIN || event.kind == PROF_EVENT_CONTINUE))
        return;
    if (has_times(&event) && event.begin_ns < filter->window.first) {
        event.duration_ns = minus_u64(event.begin_ns + event.duration_ns, filter->window.first);
        event.self_ns = min_u64(event.self_ns, event.duration_ns);
        event.begin_ns = filter->window.first;
        event.cause = event.cause ? event.cause : PROF_CAUSE_OPEN;
    }
    need(ARRAY_PUSH(filter->queue, event));
}

/* Begins all the open blocks, outermost first; or ends them. */
static void pass_on_edge(struct filter *filter, prof_event_kind kind, uint64_t ns) {
    for (uint32_t thread = 0; thread < filter->held.count; thread++) {
        const size_t count = filter->held.items[thread].blocks.count;
        for (size_t i = 0; i < count; i++) {
            const bool ends = kind == PROF_EVENT_END;
            const struct held_block *block =
                &filter->held.items[thread].blocks.items[ends ? count - 1 - i : i];
            if (block->is_selected)
                pass_on(filter,
                        (prof_event){.size = sizeof(prof_event),
                                     .kind = kind,
                                     .thread = thread,
                                     .site = block->site,
                                     .depth = block->depth,
                                     .cause = ends ? PROF_CAUSE_OPEN : PROF_CAUSE_NONE,
                                     .time_ns = ns,
                                     .begin_ns = ends ? block->begin_ns : 0,
                                     .duration_ns = ends ? minus_u64(ns, block->begin_ns) : 0,
                                     .carried = !ends,
                                     .detail = filter->no_detail});
        }
    }
}

bool is_chosen_frame(const struct arguments *arguments, const prof_reader *reader,
                     const prof_event *event) {
    const prof_capture *capture = prof_reader_capture(reader);
    const char *series = arguments->series;
    if (event->kind != PROF_EVENT_FRAME)
        return false;
    for (uint32_t i = 0; !series && i < capture->setting_count; i++)
        if (strcmp(capture->settings[i].key, "PROF_FRAME_SERIES") == 0)
            series = capture->settings[i].value;
    return text_loose_hash(text_of(series ? series : "")) ==
           (event->site == PROF_NONE
                ? 0
                : text_loose_hash(text_of(prof_reader_site(reader, event->site)->name)));
}

static bool is_mark(const struct filter *filter, const prof_event *event, const char *name) {
    return name && event->kind == PROF_EVENT_MARK &&
           text_loose_hash(text_of(name)) ==
               text_loose_hash(text_of(prof_reader_site(filter->reader, event->site)->name));
}

static void close_window(struct filter *filter, uint64_t ns) {
    if (filter->phase == WINDOW_OPEN) {
        filter->window.last = ns;
        pass_on_edge(filter, PROF_EVENT_END, ns);
    }
    filter->phase = WINDOW_PAST;
}

/* Returns whether the event is the window's last. */
static bool move_window(struct filter *filter, const prof_event *event) {
    const struct arguments *arguments = filter->arguments;
    const bool is_frame = (arguments->frames || arguments->series) &&
                          is_chosen_frame(arguments, filter->reader, event);
    const bool was_after = filter->has_passed_after || !arguments->after;
    const bool was_waiting = !was_after || (arguments->frames && !filter->has_reached_frames);
    const bool is_before = was_after && is_mark(filter, event, arguments->before);
    const bool is_last = is_before || (is_frame && event->value.as.u > filter->frames.last);
    if (is_frame)
        filter->frames_seen = (struct span){
            filter->has_frames ? filter->frames_seen.first : event->value.as.u, event->value.as.u};
    filter->has_frames |= is_frame;
    filter->has_reached_frames |= is_frame && event->value.as.u >= filter->frames.first && !is_last;
    filter->has_passed_after |= is_mark(filter, event, arguments->after);
    filter->has_passed_before |= is_before;
    if (filter->phase == WINDOW_AHEAD && event->time_ns >= filter->time.first &&
        (filter->has_passed_after || !arguments->after) &&
        (filter->has_reached_frames || !arguments->frames) &&
        (!was_waiting || event->time_ns <= filter->time.last)) {
        filter->phase = WINDOW_OPEN;
        filter->window =
            (struct span){was_waiting ? event->time_ns : filter->time.first, UINT64_MAX};
        pass_on_edge(filter, PROF_EVENT_BEGIN, filter->window.first);
    }
    if (event->time_ns > filter->time.last)
        close_window(filter, filter->time.last);
    return is_last;
}

static void take_event(struct filter *filter, prof_event event) {
    const bool begins = event.kind == PROF_EVENT_BEGIN || event.kind == PROF_EVENT_CONTINUE;
    const bool ends = event.kind == PROF_EVENT_END || event.kind == PROF_EVENT_SUSPEND;
    const bool is_last = move_window(filter, &event);
    const struct held_block *block;
    bool passes;
    if (event.thread != PROF_NONE)
        ARRAY_COVER(filter->held, event.thread);
    block = innermost_held(filter, event.thread);
    if (begins) {
        const bool in_category = is_in_selected_category(filter, event.site);
        passes = is_on_selected_thread(filter, &event) && in_category;
        event.depth = selected_depth(filter, event.thread);
        need(ARRAY_PUSH(filter->held.items[event.thread].blocks,
                        ((struct held_block){event.time_ns, event.site, event.depth, passes})));
        filter->no_detail = event.kind == PROF_EVENT_BEGIN ? event.detail : filter->no_detail;
    } else {
        passes = ends ? block && block->is_selected : is_selected(filter, &event);
        if (ends && block)
            filter->held.items[event.thread].blocks.count--;
        event.depth = selected_depth(filter, event.thread);
    }
    if (passes && filter->phase == WINDOW_OPEN)
        pass_on(filter, event);
    if (is_last)
        close_window(filter, event.time_ns);
}

/* It reads on past the window, to learn whether the capture is whole. */
const prof_event *filter_next(struct filter *filter, prof_reader *reader) {
    filter->reader = reader;
    if (filter->next == filter->queue.count)
        filter->next = filter->queue.count = 0;
    for (const prof_event *event; !filter->queue.count && (event = prof_reader_next(reader));)
        take_event(filter, *event);
    return filter->queue.count ? &filter->queue.items[filter->next++] : NULL;
}

struct span filter_window(const struct filter *filter, const prof_reader *reader) {
    const prof_capture *capture = prof_reader_capture(reader);
    const struct span window = filter ? filter->window : (struct span){0, UINT64_MAX};
    const uint64_t first = max_u64(window.first, capture->start_ns);
    return (struct span){first, max_u64(first, min_u64(window.last, capture->end_ns))};
}

static bool have_all_matched(const wanted_names *names, const char *what, const char *file) {
    for (const struct wanted_name *name = names->items; name != names->items + names->count;
         name++) {
        if (!name->has_matched) {
            complain("%s: it has no %s \"%.*s\"", file, what, (int)name->text.size,
                     name->text.bytes);
            return false;
        }
    }
    return true;
}

bool filter_has_matched(const struct filter *filter, const prof_reader *reader, const char *file) {
    const struct arguments *arguments = filter->arguments;
    const prof_capture *capture = prof_reader_capture(reader);
    const struct span window = filter_window(filter, reader);
    if (arguments->after && !filter->has_passed_after)
        complain("%s: it has no mark \"%s\"", file, arguments->after);
    else if (arguments->before && !filter->has_passed_before)
        complain("%s: it has no mark \"%s\"%s", file, arguments->before,
                 arguments->after ? " after the other" : "");
    else if ((arguments->frames || arguments->series) && !filter->has_frames)
        complain("%s: it has no frames%s", file,
                 arguments->series ? " of that series" : "; --series names those of PROF_FRAME_OF");
    else if (arguments->frames && !filter->has_reached_frames)
        complain("%s: its frames are %s to %s", file, human_count(filter->frames_seen.first).text,
                 human_count(filter->frames_seen.last).text);
    else if (!filter->window.last || (window.first == window.last && arguments->time))
        complain("%s: the filters leave no time; it holds %s to %s", file,
                 human_time(capture->start_ns).text, human_time(capture->end_ns).text);
    else
        return have_all_matched(&filter->threads, "thread", file) &&
               have_all_matched(&filter->categories, "category", file);
    return false;
}
