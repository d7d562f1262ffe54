/* Without a budget, a hitch is an outlier by its segment's median and spread. */
#include "frames.h"

#include "../../base/parse.h"
#include "../filter.h"
#include "../order.h"

#define LEAST_EXCESS MILLISECOND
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
                                        .fiber = fiber == frames->last_fiber ? fiber : 0,
                                        .thread = event->thread})));
    frames->last_fiber = fiber;
}

/* The longest first. */
static order by_duration(const struct frames *frames, size_t first, size_t end) {
    order sorted = {0};
    for (size_t i = first; i < end; i++)
        order_add(&sorted, i, frames->list.items[i].duration_ns, 0);
    order_sort(&sorted);
    return sorted;
}

/* The typical frames are the middle half of those that are no hitches; or of all, if all are. */
static void judge_segment(struct frames *frames, size_t first, size_t end,
                          const prof_capture *capture) {
    const order sorted = by_duration(frames, first, end);
    const uint64_t median = sorted.items[sorted.count / 2].score;
    const uint64_t spread = median - sorted.items[sorted.count * 3 / 4].score;
    const uint64_t limit = frames->budget_ns ? frames->budget_ns
                                             : median + max_u64(max_u64(median / 2, LEAST_EXCESS),
                                                                2 * spread * SPREADS_TO_OUTLIER);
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

void frames_judge(struct frames *frames, const prof_capture *capture) {
    const size_t count = frames->list.count;
    const order sorted = by_duration(frames, 0, count);
    for (size_t first = 0, end; first < count; first = end) {
        end = count - first < 2 * SEGMENT_FRAMES ? count : first + SEGMENT_FRAMES;
        judge_segment(frames, first, end, capture);
    }
    for (size_t i = 0; i < count; i++) {
        struct frame *frame = &frames->list.items[sorted.items[i].index];
        frame->is_explained = frame->is_hitch && frames->hitches.count < MOST_EXPLAINED;
        if (frame->is_hitch)
            need(ARRAY_PUSH(frames->hitches, sorted.items[i].index));
    }
    frames->median_ns = count ? sorted.items[count / 2].score : 0;
    free(sorted.items);
}

void frames_free(struct frames *frames) {
    free(frames->list.items);
    free(frames->medians.items);
    free(frames->hitches.items);
    free(frames->fiber_of_thread.items);
}
