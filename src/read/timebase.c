/* Keeps the sync points, and finds the line between two of them. */
#include "timebase.h"

INTERNAL void timebase_add(struct timebase *timebase, uint64_t ticks, uint64_t ns) {
    if (ticks <= timebase->points[timebase->last].ticks || ticks > LATEST_TIME ||
        ns < timebase->points[timebase->last].ns || ns > LATEST_TIME)
        return;
    if (timebase->last == TIMEBASE_POINTS - 1) {
        timebase->last = TIMEBASE_POINTS / 2;
        memmove(&timebase->points[1], &timebase->points[TIMEBASE_POINTS / 2],
                TIMEBASE_POINTS / 2 * sizeof timebase->points[0]);
    }
    timebase->last++;
    timebase->points[timebase->last].ticks = ticks;
    timebase->points[timebase->last].ns = ns;
    timebase->line.span = 0;
}

/* Past the last point, time goes on at the average rate so far. */
static struct time_line line_beyond(uint64_t last_ticks, uint64_t last_ns, uint64_t ticks) {
    const double rate = last_ns ? (double)last_ns / (double)last_ticks : 1;
    const double reach = (double)(LATEST_TIME - last_ns) / rate;
    const uint64_t span = reach < (double)LATEST_TIME ? (uint64_t)reach : LATEST_TIME;
    if (ticks - last_ticks < span)
        return (struct time_line){last_ticks, span, last_ns, rate};
    return (struct time_line){ticks, 1, LATEST_TIME, 0};
}

INTERNAL void timebase_find_line(struct timebase *timebase, uint64_t ticks) {
    size_t at = timebase->last;
    struct time_line *line = &timebase->line;
    while (timebase->points[at].ticks > ticks)
        at--;
    *line = (struct time_line){timebase->points[at].ticks, 0, timebase->points[at].ns, 0};
    if (at == timebase->last) {
        *line = line_beyond(line->ticks, line->ns, ticks);
    } else {
        line->span = timebase->points[at + 1].ticks - line->ticks;
        line->ns_per_tick = (double)(timebase->points[at + 1].ns - line->ns) / (double)line->span;
    }
}
