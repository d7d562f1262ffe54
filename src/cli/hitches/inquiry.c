/* Each thread's time is charged to the path that it is in, up to each of its events and to each
 * frame's end. So the driver's time adds up to the frame's. */
#include "inquiry.h"

#include "../output/details.h"
#include "../input/filter.h"
#include "../sums/range.h"
#include "../output/text.h"
#include "explain.h"

static const struct frame *current_frame(const struct inquiry *inquiry) {
    return &inquiry->frames->list.items[inquiry->next];
}

static uint32_t path_of(const struct watched_thread *thread) {
    return thread->paths.count ? thread->paths.items[thread->paths.count - 1] : 0;
}

static uint32_t name_at(struct inquiry *inquiry, uint32_t site) {
    return site == PROF_NONE ? 0 : paths_site_name(&inquiry->calls.paths, inquiry->reader, site);
}

static bool is_driver(const struct inquiry *inquiry, uint32_t thread) {
    const struct frame *frame = current_frame(inquiry);
    return frame->fiber ? inquiry->threads.items[thread].fiber == frame->fiber
                        : thread == frame->thread;
}

/* ---- Time ---- */

static void add_spent(struct spent *to, const struct spent *part) {
    to->thread = part->self_ns >= to->self_ns / 2 ? part->thread : to->thread;
    to->self_ns += part->self_ns;
    to->preempted_ns += part->preempted_ns;
    to->blocked_ns += part->blocked_ns;
    to->waited_ns += part->waited_ns;
    to->awaited_ns += part->awaited_ns;
    to->calls += part->calls;
    to->rival = part->preempted_ns ? part->rival : to->rival;
    if (part->wait.ns > to->wait.ns)
        to->wait = part->wait;
}

/* A hitch also has each other thread by itself, for the waits that lead to it. */
static void spend(struct inquiry *inquiry, const struct spent *part) {
    const bool drives = is_driver(inquiry, part->thread);
    if (drives || part->path)
        add_spent(account_spent(inquiry->account, drives ? ACTOR_DRIVER : ACTOR_OTHERS, part->path),
                  part);
    if (!drives && part->path && inquiry->account != &inquiry->typical)
        add_spent(account_spent(inquiry->account, part->thread, part->path), part);
}

static uint64_t within_frame(const struct inquiry *inquiry, uint64_t from_ns, uint64_t to_ns) {
    return minus_u64(to_ns, max_u64(from_ns, current_frame(inquiry)->begin_ns));
}

/* `calls` is 1 as a block ends. */
static void charge(struct inquiry *inquiry, uint32_t index, uint64_t ns, uint64_t calls) {
    struct watched_thread *thread = &inquiry->threads.items[index];
    if (inquiry->account) {
        const uint64_t self_ns = within_frame(inquiry, thread->charged_ns, ns);
        spend(inquiry,
              &(struct spent){.path = path_of(thread),
                              .thread = index,
                              .self_ns = self_ns,
                              .calls = calls,
                              .awaited_ns = inquiry->driver_waits ? self_ns : 0,
                              .rival = thread->rival,
                              .preempted_ns = thread->state == PROF_THREAD_PREEMPTED ? self_ns : 0,
                              .blocked_ns = thread->state == PROF_THREAD_BLOCKED ? self_ns : 0});
    }
    thread->charged_ns = max_u64(thread->charged_ns, ns);
}

static void charge_all(struct inquiry *inquiry, uint64_t ns) {
    size_t kept = 0;
    for (size_t i = 0; i < inquiry->busy.count; i++) {
        struct watched_thread *thread = &inquiry->threads.items[inquiry->busy.items[i]];
        charge(inquiry, inquiry->busy.items[i], ns, 0);
        thread->is_listed = thread->paths.count != 0;
        if (thread->is_listed)
            inquiry->busy.items[kept++] = inquiry->busy.items[i];
    }
    inquiry->busy.count = kept;
}

static void enter_block(struct inquiry *inquiry, const prof_event *event) {
    struct watched_thread *thread = &inquiry->threads.items[event->thread];
    charge(inquiry, event->thread, event->time_ns, 0);
    need(ARRAY_RESERVE(thread->paths, thread->paths.count + 1));
    thread->paths.items[thread->paths.count] =
        paths_child(&inquiry->calls.paths, path_of(thread), name_at(inquiry, event->site));
    thread->paths.count++;
    if (!thread->is_listed)
        need(ARRAY_PUSH(inquiry->busy, event->thread));
    thread->is_listed = true;
    if (event->kind == PROF_EVENT_CONTINUE && inquiry->account && is_driver(inquiry, event->thread))
        inquiry->suspended_path = 0;
}

static void note_args(struct inquiry *inquiry, const prof_event *end, uint32_t path) {
    for (const prof_arg *arg = end->detail->args; arg != end->detail->args + end->detail->arg_count;
         arg++) {
        struct sign *sign =
            account_sign(inquiry->account, SIGN_ARG, name_at(inquiry, arg->site), path);
        sign->count++;
        sign->amount += arg->text ? 0 : (double)value_of(arg->value);
        if (end->duration_ns >= sign->longest_ns) {
            free(sign->text);
            sign->text = arg->text ? needed(strdup(arg->text)) : NULL;
            sign->value = (double)value_of(arg->value);
            sign->longest_ns = end->duration_ns;
        }
    }
}

static void leave_block(struct inquiry *inquiry, const prof_event *event) {
    struct watched_thread *thread = &inquiry->threads.items[event->thread];
    charge(inquiry, event->thread, event->time_ns, event->kind == PROF_EVENT_END);
    if (inquiry->account && event->kind == PROF_EVENT_END && event->detail->arg_count)
        note_args(inquiry, event, path_of(thread));
    if (inquiry->account && event->kind == PROF_EVENT_SUSPEND && !inquiry->suspended_path &&
        is_driver(inquiry, event->thread))
        inquiry->suspended_path = path_of(thread);
    thread->paths.count -= thread->paths.count != 0;
}

/* While the frame's own fiber is suspended, the frame's time goes to where that stands. */
static void switch_fiber(struct inquiry *inquiry, const prof_event *event) {
    const uint64_t driver = inquiry->account ? current_frame(inquiry)->fiber : 0;
    struct watched_thread *thread = &inquiry->threads.items[event->thread];
    charge(inquiry, event->thread, event->time_ns, 0);
    if (driver && thread->fiber == driver)
        inquiry->suspended_ns = event->time_ns;
    thread->fiber = event->detail->fiber;
    if (inquiry->account)
        inquiry->account->has_fibers = true;
    if (driver && thread->fiber == driver && inquiry->suspended_ns)
        spend(inquiry, &(struct spent){.path = inquiry->suspended_path,
                                       .thread = event->thread,
                                       .self_ns = within_frame(inquiry, inquiry->suspended_ns,
                                                               event->time_ns)});
}

/* Any other fiber's wait is in no thread's time. */
static void end_wait(struct inquiry *inquiry, const prof_event *event) {
    const prof_detail *detail = event->detail;
    const uint64_t ns = within_frame(inquiry, event->begin_ns, event->time_ns);
    spend(inquiry,
          &(struct spent){
              .path = path_of(&inquiry->threads.items[event->thread]),
              .thread = event->thread,
              .waited_ns = ns,
              .self_ns =
                  detail->fiber && !detail->is_lock && !is_driver(inquiry, event->thread) ? ns : 0,
              .wait = {ns, name_at(inquiry, event->site), detail->other_thread,
                       name_at(inquiry, detail->other_site), detail->is_lock}});
}

/* ---- Signs ---- */

static struct sign *add_sign(struct inquiry *inquiry, enum sign_kind kind, uint32_t name,
                             double amount) {
    struct sign *sign = account_sign(inquiry->account, kind, name, 0);
    sign->count++;
    sign->amount += amount;
    return sign;
}

/* The system's counters of CPU time only restate the frame's length. */
static void note_counter(struct inquiry *inquiry, const prof_event *event) {
    const uint32_t name = name_at(inquiry, event->site);
    const double value = (double)value_of(event->value);
    struct last_value *last;
    ARRAY_COVER(inquiry->counters, name);
    last = &inquiry->counters.items[name];
    if (inquiry->account && last->is_known && !is_cpu_time(inquiry->reader, event)) {
        struct sign *sign = add_sign(inquiry, SIGN_COUNTER, name, 0);
        sign->jump = sign->jump_frame == inquiry->next ? sign->jump : 0;
        sign->jump_frame = inquiry->next;
        if (fabs(value - last->value) > sign->jump) {
            sign->amount += fabs(value - last->value) - sign->jump;
            sign->jump = fabs(value - last->value);
            sign->from = last->value;
            sign->value = value;
        }
    }
    *last = (struct last_value){value, isfinite(value)};
}

static void note_sample(struct inquiry *inquiry, const prof_event *event) {
    size_t at = 0;
    calls_spell(&inquiry->calls, inquiry->reader, event->detail);
    while (at < inquiry->calls.stack.count && inquiry->calls.stack.items[at].is_inlined)
        at++;
    if (at < inquiry->calls.stack.count)
        add_sign(inquiry, SIGN_SAMPLES, inquiry->calls.stack.items[at].function,
                 (double)event->duration_ns);
}

static void note_other(struct inquiry *inquiry, const prof_event *event) {
    struct sign *sign;
    if ((event->kind == PROF_EVENT_WAIT_BEGIN || event->kind == PROF_EVENT_WAIT_END) &&
        inquiry->account != &inquiry->typical && is_driver(inquiry, event->thread)) {
        charge_all(inquiry, event->time_ns);
        inquiry->driver_waits = event->kind == PROF_EVENT_WAIT_BEGIN
                                    ? inquiry->driver_waits + 1
                                    : (uint32_t)minus_u64(inquiry->driver_waits, 1);
    }
    if (event->kind == PROF_EVENT_WAIT_END) {
        end_wait(inquiry, event);
    } else if (event->kind == PROF_EVENT_MARK) {
        add_sign(inquiry, SIGN_MARK, name_at(inquiry, event->site), 1);
    } else if (event->kind == PROF_EVENT_MESSAGE) {
        sign = add_sign(inquiry, SIGN_MESSAGE,
                        paths_name(&inquiry->calls.paths, level_word(event->detail->level)), 1);
        sign->text = sign->text ? sign->text : needed(strdup(event->detail->text));
    } else if (event->kind == PROF_EVENT_ALLOC) {
        add_sign(inquiry, SIGN_ALLOCATIONS, name_at(inquiry, event->site),
                 (double)event->value.as.u);
    } else if (event->kind == PROF_EVENT_SAMPLE) {
        note_sample(inquiry, event);
    } else if (event->kind == PROF_EVENT_LOSS) {
        add_sign(inquiry, SIGN_LOSS, paths_name(&inquiry->calls.paths, cause_word(event->cause)),
                 (double)event->value.as.u);
    }
}

/* ---- Frames ---- */

static void close_segment(struct inquiry *inquiry) {
    for (struct suspect *suspect = inquiry->suspects.items;
         suspect != inquiry->suspects.items + inquiry->suspects.count; suspect++) {
        inquiry->hitches[suspect->frame] = explain(&(struct evidence){
            inquiry->reader, &inquiry->calls.paths, &suspect->account, &inquiry->typical});
        account_free(&suspect->account);
    }
    inquiry->suspects.count = 0;
    account_free(&inquiry->typical);
}

static void end_frame(struct inquiry *inquiry, uint64_t ns) {
    const struct frames *frames = inquiry->frames;
    charge(inquiry, current_frame(inquiry)->thread, ns, 0);
    charge_all(inquiry, ns);
    if (inquiry->account) {
        inquiry->account->frames++;
        inquiry->account->duration_ns += current_frame(inquiry)->duration_ns;
    }
    inquiry->account = NULL;
    if (++inquiry->next == frames->list.count ||
        segment_of(frames, inquiry->next) != segment_of(frames, inquiry->next - 1))
        close_segment(inquiry);
}

static void begin_frame(struct inquiry *inquiry) {
    const struct frames *frames = inquiry->frames;
    const size_t segment = segment_of(frames, inquiry->next);
    if (inquiry->next == segment * SEGMENT_FRAMES) {
        inquiry->segment_has_hitch = false;
        for (size_t i = inquiry->next; i < frames->list.count && segment_of(frames, i) == segment;
             i++)
            inquiry->segment_has_hitch |= frames->list.items[i].is_explained;
    }
    inquiry->suspended_ns = inquiry->suspended_path = inquiry->driver_waits = 0;
    /* Where all frames are over the budget, the middle one stands for the typical. */
    if (inquiry->segment_has_hitch && current_frame(inquiry)->is_typical &&
        (!current_frame(inquiry)->is_hitch ||
         current_frame(inquiry) == typical_for(frames, inquiry->next))) {
        inquiry->account = &inquiry->typical;
    } else if (current_frame(inquiry)->is_explained) {
        need(ARRAY_PUSH(inquiry->suspects, (struct suspect){.frame = inquiry->next}));
        inquiry->account = &inquiry->suspects.items[inquiry->suspects.count - 1].account;
    }
}

static void pass_frame(struct inquiry *inquiry, const prof_event *event) {
    const size_t count = inquiry->frames->list.count;
    if (inquiry->next < count && event->kind == PROF_EVENT_FRAME &&
        event->cause == PROF_CAUSE_NONE && event->value.as.u - 1 == current_frame(inquiry)->number)
        end_frame(inquiry, event->time_ns);
    if (inquiry->next < count && !inquiry->account &&
        event->time_ns >= current_frame(inquiry)->begin_ns)
        begin_frame(inquiry);
}

void inquiry_add(struct inquiry *inquiry, const prof_event *event) {
    if (event->thread != PROF_NONE)
        ARRAY_COVER(inquiry->threads, event->thread);
    if (event->kind == PROF_EVENT_BEGIN || event->kind == PROF_EVENT_CONTINUE) {
        enter_block(inquiry, event);
    } else if (event->kind == PROF_EVENT_END || event->kind == PROF_EVENT_SUSPEND) {
        leave_block(inquiry, event);
    } else if (event->kind == PROF_EVENT_FIBER_SWITCH) {
        switch_fiber(inquiry, event);
    } else if (is_switch(event) && event->thread != PROF_NONE) {
        charge(inquiry, event->thread, event->time_ns, 0);
        inquiry->threads.items[event->thread].state =
            event->kind == PROF_EVENT_SWITCH_IN ? PROF_THREAD_RUNNING : event->detail->state;
        inquiry->threads.items[event->thread].rival = name_at(inquiry, event->site);
    } else if (event->kind == PROF_EVENT_COUNTER) {
        note_counter(inquiry, event);
    } else if (event->kind == PROF_EVENT_RESUME ||
               is_chosen_frame(inquiry->frames->arguments, inquiry->reader, event)) {
        pass_frame(inquiry, event);
    } else if (inquiry->account) {
        note_other(inquiry, event);
    }
}

void inquiry_finish(struct inquiry *inquiry) {
    if (inquiry->next < inquiry->frames->list.count && current_frame(inquiry)->is_unfinished)
        end_frame(inquiry, current_frame(inquiry)->begin_ns + current_frame(inquiry)->duration_ns);
}

void inquiry_open(struct inquiry *inquiry, const struct frames *frames, const prof_reader *reader) {
    *inquiry = (struct inquiry){
        .frames = frames,
        .reader = reader,
        .hitches = needed(calloc(frames->list.count + 1, sizeof *inquiry->hitches))};
    for (size_t i = 0; i < frames->list.count; i++)
        ARRAY_COVER(inquiry->threads, frames->list.items[i].thread);
}

json_t *inquiry_result(const struct inquiry *inquiry, size_t frame) {
    const struct frame *hitch = &inquiry->frames->list.items[frame];
    json_t *result = needed(
        json_pack("{so so so so sb s[] s[]}", "frame", json_of_count(hitch->number), "duration_ns",
                  json_of_count(hitch->duration_ns), "begin_ns", json_of_count(hitch->begin_ns),
                  "typical_ns", json_of_count(typical_for(inquiry->frames, frame)->duration_ns),
                  "is_unfinished", hitch->is_unfinished, "causes", "signs"));
    need(!inquiry->hitches[frame] || !json_object_update(result, inquiry->hitches[frame]));
    return result;
}

void inquiry_free(struct inquiry *inquiry) {
    for (size_t i = 0; i < inquiry->frames->list.count; i++)
        json_decref(inquiry->hitches[i]);
    for (size_t i = 0; i < inquiry->threads.count; i++)
        free(inquiry->threads.items[i].paths.items);
    for (size_t i = 0; i < inquiry->suspects.count; i++)
        account_free(&inquiry->suspects.items[i].account);
    account_free(&inquiry->typical);
    calls_free(&inquiry->calls);
    free(inquiry->hitches);
    free(inquiry->threads.items);
    free(inquiry->suspects.items);
    free(inquiry->busy.items);
    free(inquiry->counters.items);
}
