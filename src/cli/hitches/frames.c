/* Without a budget, a hitch is an outlier by its segment's median and spread. */
#include "frames.h"

#include "../../base/parse.h"
#include "../input/filter.h"
#include "../sums/order.h"
#include "../output/text.h"

#define LEAST_EXCESS MILLISECOND
#define NEAR_SEGMENTS 2
#define SPREADS_TO_OUTLIER 4

bool frames_open(struct frames *frames, const struct arguments *arguments) {
    *frames = (struct frames){.arguments = arguments};
    return !arguments->budget ||
           (parse_duration(parse_trim(text_of(arguments->budget)), &frames->budget_ns) &&
            frames->budget_ns) ||
           !misuse(arguments->command,
                   "--budget takes a duration with its unit, such as 16.6ms, not %s",
                   arguments->budget);
}

void frames_add(void *user, const prof_reader *reader, const prof_event *event) {
    struct frames *frames = user;
    uint64_t fiber;
    if (event->kind == PROF_EVENT_PAUSE || event->kind == PROF_EVENT_RESUME) {
        frames->last.is_unfinished = event->kind == PROF_EVENT_RESUME && frames->has_last;
        frames->last.begin_ns = event->time_ns;
    }
    if (event->kind != PROF_EVENT_FIBER_SWITCH &&
        !is_chosen_frame(frames->arguments, reader, event))
        return;
    ARRAY_COVER(frames->fiber_of_thread, event->thread);
    if (event->kind == PROF_EVENT_FIBER_SWITCH) {
        frames->fiber_of_thread.items[event->thread] = event->detail->fiber;
        return;
    }
    fiber = frames->fiber_of_thread.items[event->thread];
    if (event->cause == PROF_CAUSE_NONE)
        need(ARRAY_PUSH(frames->list,
                        ((struct frame){.number = event->value.as.u - 1,
                                        .begin_ns = event->begin_ns,
                                        .duration_ns = event->duration_ns,
                                        .fiber = fiber == frames->last.fiber ? fiber : 0,
                                        .thread = event->thread})));
    frames->left_out += event->cause != PROF_CAUSE_NONE && event->cause != PROF_CAUSE_OPEN;
    frames->last = (struct frame){.number = event->value.as.u,
                                  .begin_ns = event->time_ns,
                                  .fiber = fiber,
                                  .thread = event->thread,
                                  .is_unfinished = true};
    frames->has_last = true;
}

/* The longest first. */
static order by_duration(const struct frames *frames, size_t first, size_t end) {
    order sorted = {0};
    for (size_t i = first; i < end; i++)
        order_add(&sorted, i, frames->list.items[i].duration_ns, 0);
    order_sort(&sorted);
    return sorted;
}

static size_t end_of_segment(const struct frames *frames, size_t first) {
    return frames->list.count - first < 2 * SEGMENT_FRAMES ? frames->list.count
                                                           : first + SEGMENT_FRAMES;
}

static uint64_t outlier_limit(const struct frames *frames, size_t first) {
    const order sorted = by_duration(frames, first, end_of_segment(frames, first));
    const uint64_t median = sorted.items[sorted.count / 2].score;
    const uint64_t spread = median - sorted.items[sorted.count * 3 / 4].score;
    free(sorted.items);
    return median + max_u64(max_u64(median / 2, LEAST_EXCESS), 2 * spread * SPREADS_TO_OUTLIER);
}

/* A stutter may fill a segment or two. So the limit is no higher than the lowest nearby on both
 * sides, which a lasting change does raise. */
static uint64_t limit_of_segment(const uint64_t *own_limits, size_t count, size_t segment) {
    uint64_t lowest[2] = {own_limits[segment], own_limits[segment]};
    for (size_t near = (size_t)minus_u64(segment, NEAR_SEGMENTS);
         near <= segment + NEAR_SEGMENTS && near < count; near++)
        lowest[near > segment] = min_u64(lowest[near > segment], own_limits[near]);
    return max_u64(lowest[0], lowest[1]);
}

/* The typical frames are the middle half of those that are no hitches; or of all, if all are. */
static void judge_segment(struct frames *frames, size_t first, uint64_t limit,
                          const prof_capture *capture) {
    const order sorted = by_duration(frames, first, end_of_segment(frames, first));
    size_t slow = 0;
    for (size_t i = 0; i < sorted.count; i++) {
        struct frame *frame = &frames->list.items[sorted.items[i].index];
        frame->is_hitch = frame->duration_ns > limit ||
                          (!frames->budget_ns && strcmp(capture->trigger, "hitch") == 0 &&
                           frame->number == capture->trigger_frame);
        slow += frame->is_hitch;
    }
    slow = slow == sorted.count ? 0 : slow;
    for (size_t i = slow + (sorted.count - slow) / 4; i < sorted.count - (sorted.count - slow) / 4;
         i++)
        frames->list.items[sorted.items[i].index].is_typical = true;
    need(ARRAY_PUSH(frames->medians, sorted.items[slow + (sorted.count - slow) / 2].index));
    free(sorted.items);
}

/* Any other capture may end in the program's shutdown. */
static bool shows_a_stall(const prof_capture *capture) {
    return parse_is_one_of(text_of(capture->trigger), "watchdog snapshot death");
}

char *frames_tail_note(const struct frames *frames) {
    const uint64_t limit =
        frames->budget_ns ? frames->budget_ns : 2 * frames->median_ns + LEAST_EXCESS;
    return frames->last.is_unfinished && frames->last.duration_ns > limit
               ? formatted_text("It ends %s after frame %s began. That may be a hang, and is not "
                                "counted as a frame.",
                                human_time(frames->last.duration_ns).text,
                                human_count(frames->last.number).text)
               : NULL;
}

void frames_finish(struct frames *frames, const prof_capture *capture, uint64_t end_ns) {
    order sorted;
    frames->last.duration_ns = minus_u64(end_ns, frames->last.begin_ns);
    if (frames->last.is_unfinished && frames->last.duration_ns && end_ns == capture->end_ns &&
        shows_a_stall(capture)) {
        need(ARRAY_PUSH(frames->list, frames->last));
        frames->last.is_unfinished = false;
    }
    sorted = by_duration(frames, 0, frames->list.count);
    frames->median_ns = sorted.count ? sorted.items[sorted.count / 2].score : 0;
    free(sorted.items);
}

static void judge_segments(struct frames *frames, const prof_capture *capture) {
    ARRAY(uint64_t) limits = {0};
    for (size_t first = 0; first < frames->list.count; first = end_of_segment(frames, first))
        need(ARRAY_PUSH(limits,
                        frames->budget_ns ? frames->budget_ns : outlier_limit(frames, first)));
    for (size_t i = 0; i < limits.count; i++)
        judge_segment(frames, i * SEGMENT_FRAMES, limit_of_segment(limits.items, limits.count, i),
                      capture);
    free(limits.items);
}

void frames_judge(struct frames *frames, const prof_capture *capture, uint64_t end_ns) {
    order worst = {0};
    frames_finish(frames, capture, end_ns);
    judge_segments(frames, capture);
    for (size_t i = 0; i < frames->list.count; i++) {
        struct frame *frame = &frames->list.items[i];
        frame->is_typical &= !frame->is_unfinished;
        frame->is_hitch |= frame->is_unfinished && frames->list.count == 1 && !frames->budget_ns;
        if (frame->is_hitch)
            order_add(&worst, i, frame->duration_ns, 0);
    }
    order_sort(&worst);
    for (size_t i = 0; i < worst.count; i++) {
        frames->list.items[worst.items[i].index].is_explained = i < MOST_EXPLAINED;
        need(ARRAY_PUSH(frames->hitches, worst.items[i].index));
    }
    free(worst.items);
}

void frames_free(struct frames *frames) {
    free(frames->list.items);
    free(frames->medians.items);
    free(frames->hitches.items);
    free(frames->fiber_of_thread.items);
}
