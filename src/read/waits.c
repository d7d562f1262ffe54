/* The lanes run these ops in the order of their times, so that a wait's cause is known when it
 * ends. */
#include "waits.h"

/* A job's block is near the top of the stack when it fires its signal. */
#define JOB_SEARCH_DEPTH 64

static void set_other(prof_detail *detail, uint32_t thread, uint32_t site, uint64_t ns) {
    detail->other_thread = thread;
    detail->other_site = site;
    detail->other_ns = ns;
}

/* ---- Signals ---- */

static struct job_part job_of(const struct lane *lane, uint64_t signal) {
    for (size_t depth = lane->stack.count; depth && lane->stack.count - depth < JOB_SEARCH_DEPTH;
         depth--) {
        const struct lane_block *block = &lane->stack.items[depth - 1];
        if (block->extra && block->extra->detail.id == signal)
            return (struct job_part){signal, block->begin_ns, block->site};
    }
    return lane->last_job.signal == signal
               ? lane->last_job
               : (struct job_part){signal, lane_block_ns(lane), lane_block_site(lane)};
}

static void fire_signal(struct timeline *timeline, struct lane *lane, uint64_t id) {
    struct signal *signal = registry_get(&timeline->signals, id, &timeline->outcome);
    const struct job_part job = job_of(lane, id);
    timeline_add_detailed(timeline, lane, PROF_EVENT_SIGNAL, job.site).detail->id = id;
    if (signal)
        *signal = (struct signal){signal->entry, lane->ns, 0, job, lane->index};
    lane->last_job.signal = 0;
}

/* A firing may be recorded just before the wait that it ends, but not one that has woken another.
 */
static void blame_signal(struct timeline *timeline, const struct lane *lane,
                         const struct wait *wait, prof_detail *detail) {
    struct signal *signal = registry_find(&timeline->signals, wait->id);
    if (!signal || (signal->woke_ns && signal->woke_ns <= wait->begin_ns))
        return;
    if (!signal->woke_ns)
        signal->woke_ns = lane->ns;
    set_other(detail, signal->thread, signal->job.site, signal->fired_ns);
    detail->other_block_ns = signal->job.begin_ns;
    detail->block_ns = lane_block_ns(lane);
}

/* ---- Locks ---- */

static bool is_own_hold(const struct lane *lane, const struct hold *hold) {
    return lane->fiber ? hold->fiber == lane->fiber : !hold->fiber && hold->thread == lane->index;
}

/* A hold that is still open counts only if no other does: its release may not have been recorded.
 */
static void blame_holder(struct timeline *timeline, const struct lane *lane,
                         const struct wait *wait, prof_detail *detail) {
    const struct lock *lock = registry_find(&timeline->locks, wait->id);
    const struct hold *best = NULL;
    uint64_t longest = 0;
    if (!lock)
        return;
    for (const struct hold *hold = lock->past; hold != lock->past + lock->past_count; hold++) {
        const uint64_t overlap = minus_u64(hold->end_ns, max_u64(hold->begin_ns, wait->begin_ns));
        if (overlap > longest) {
            longest = overlap;
            best = hold;
        }
    }
    for (uint32_t i = lock->open_count; !best && i--;)
        if (!is_own_hold(lane, &lock->open[i]) && lock->open[i].pauses == timeline->pauses)
            best = &lock->open[i];
    if (best)
        set_other(detail, best->thread, best->block, max_u64(best->begin_ns, wait->begin_ns));
}

static void remember_hold(struct lock *lock, struct hold hold) {
    const uint64_t duration = minus_u64(hold.end_ns, hold.begin_ns);
    while (lock->past_count && minus_u64(lock->past[lock->past_count - 1].end_ns,
                                         lock->past[lock->past_count - 1].begin_ns) <= duration)
        lock->past_count--;
    if (lock->past_count == LOCK_HOLDS)
        memmove(lock->past, lock->past + 1, --lock->past_count * sizeof hold);
    lock->past[lock->past_count++] = hold;
}

/* Without a lane, the hold ends on its own thread as the capture does. */
static void end_hold(struct timeline *timeline, const struct lane *lane, struct lock *lock,
                     uint32_t index, prof_cause cause) {
    struct hold hold = lock->open[index];
    const struct detailed added =
        timeline_add_detailed(timeline, lane, PROF_EVENT_LOCK_RELEASE, hold.site);
    if (!lane) {
        added.event->thread = hold.thread;
        added.event->time_ns = timeline->outcome.capture.end_ns;
    }
    added.event->cause = hold.pauses != timeline->pauses ? PROF_CAUSE_CUT : cause;
    added.event->begin_ns = min_u64(hold.begin_ns, added.event->time_ns);
    added.event->duration_ns = added.event->time_ns - added.event->begin_ns;
    added.detail->id = lock->entry.key;
    added.detail->block = hold.block;
    memmove(&lock->open[index], &lock->open[index + 1], (--lock->open_count - index) * sizeof hold);
    lock->entry.is_live = lock->open_count != 0;
    lock->pauses = timeline->pauses;
    hold.end_ns = added.event->time_ns;
    if (!added.event->cause)
        remember_hold(lock, hold);
}

INTERNAL void waits_acquire(struct timeline *timeline, struct lane *lane, uint64_t id,
                            struct hold hold, bool carried) {
    struct lock *lock = registry_get(&timeline->locks, id, &timeline->outcome);
    struct detailed added;
    if (!lock)
        return;
    lock->has_overflowed |= lock->open_count == LOCK_HOLDS;
    if (lock->open_count == LOCK_HOLDS)
        end_hold(timeline, lane, lock, 0, PROF_CAUSE_LIMIT);
    hold.pauses = timeline->pauses;
    lock->open[lock->open_count++] = hold;
    lock->entry.is_live = true;
    added = timeline_add_detailed(timeline, lane, PROF_EVENT_LOCK_ACQUIRE, hold.site);
    added.event->time_ns = hold.begin_ns;
    added.event->carried = carried;
    added.detail->id = id;
    added.detail->block = hold.block;
}

/* A semaphore is released by another than took it. */
static void release(struct timeline *timeline, struct lane *lane, uint64_t id) {
    struct lock *lock = registry_find(&timeline->locks, id);
    uint32_t index = lock ? lock->open_count : 0;
    if (index) {
        while (--index && !is_own_hold(lane, &lock->open[index])) {
        }
        end_hold(timeline, lane, lock, index, PROF_CAUSE_NONE);
    } else if (lock ? lock->pauses == timeline->pauses && !lock->has_overflowed &&
                          !timeline_has_holes(timeline) && lane->ticks < timeline->settled
                    : !timeline_may_lack_origin(timeline, lane, &timeline->locks)) {
        timeline_misuse(timeline, lane, lock ? PROF_MISUSE_ENDED_TWICE : PROF_MISUSE_UNKNOWN_ID,
                        PROF_NONE, id);
    }
}

INTERNAL void waits_finish_lock(struct timeline *timeline, void *item) {
    struct lock *lock = item;
    while (lock->open_count)
        end_hold(timeline, NULL, lock, lock->open_count - 1, PROF_CAUSE_OPEN);
}

/* ---- Waits ---- */

static struct detailed add_wait_event(struct timeline *timeline, const struct lane *lane,
                                      prof_event_kind kind, const struct wait *wait) {
    const struct detailed added = timeline_add_detailed(timeline, lane, kind, wait->site);
    added.detail->id = wait->id;
    added.detail->is_lock = wait->is_lock;
    added.detail->block = wait->block;
    added.detail->fiber = lane->fiber;
    return added;
}

static void end_innermost_wait(struct timeline *timeline, struct lane *lane, prof_cause cause) {
    const struct wait *wait = &lane->waits.items[--lane->waits.count];
    const struct detailed added = add_wait_event(timeline, lane, PROF_EVENT_WAIT_END, wait);
    added.event->cause = wait->pauses != timeline->pauses ? PROF_CAUSE_CUT : cause;
    added.event->begin_ns = min_u64(wait->begin_ns, lane->ns);
    added.event->duration_ns = lane->ns - added.event->begin_ns;
    if (wait->is_lock && (!added.event->cause || added.event->cause == PROF_CAUSE_OPEN))
        blame_holder(timeline, lane, wait, added.detail);
    else if (!added.event->cause)
        blame_signal(timeline, lane, wait, added.detail);
}

INTERNAL void waits_give_up(struct timeline *timeline, struct lane *lane, prof_cause cause) {
    while (lane->waits.count)
        end_innermost_wait(timeline, lane, cause);
    lane->waits.untracked = 0;
}

/* A checkpoint has them in no order. */
INTERNAL void waits_begin(struct timeline *timeline, const struct lane *lane, struct waits *waits,
                          struct wait wait, bool carried) {
    prof_event *event;
    uint32_t at = waits->count;
    if (at == FORMAT_MAX_WAITS) {
        waits->untracked++;
        return;
    }
    event = add_wait_event(timeline, lane, PROF_EVENT_WAIT_BEGIN, &wait).event;
    event->time_ns = wait.begin_ns;
    event->carried = carried;
    wait.pauses = timeline->pauses;
    for (waits->count++; carried && at && waits->items[at - 1].begin_ns > wait.begin_ns; at--)
        waits->items[at] = waits->items[at - 1];
    waits->items[at] = wait;
}

static bool is_innermost_wait(const struct waits *waits, uint64_t id, bool is_lock) {
    return waits->count && !waits->untracked && waits->items[waits->count - 1].id == id &&
           waits->items[waits->count - 1].is_lock == is_lock;
}

/* The end of one from before a pause may have been missed, so no later one nests in it. */
static void begin_wait(struct timeline *timeline, struct lane *lane, struct wait wait) {
    struct waits *waits = &lane->waits;
    if (waits->count && waits->items[waits->count - 1].pauses != timeline->pauses)
        waits_give_up(timeline, lane, PROF_CAUSE_CUT);
    if (is_innermost_wait(waits, wait.id, wait.is_lock))
        end_innermost_wait(timeline, lane, PROF_CAUSE_LEFT_OPEN);
    waits_begin(timeline, lane, waits, wait, false);
}

static void end_wait(struct timeline *timeline, struct lane *lane) {
    if (lane->waits.untracked)
        lane->waits.untracked--;
    else if (lane->waits.count)
        end_innermost_wait(timeline, lane, PROF_CAUSE_NONE);
    else if (!timeline_may_lack_begin(timeline, lane) && !timeline->has_muted)
        timeline_misuse(timeline, lane, PROF_MISUSE_NO_WAIT, PROF_NONE, 0);
}

INTERNAL void waits_run(struct timeline *timeline, struct lane *lane, const struct lane_op *op,
                        uint64_t id) {
    switch (op->kind) {
    case OP_SIGNAL:
        fire_signal(timeline, lane, id);
        break;
    case OP_WAIT_LOCK:
    case OP_WAIT_SIGNAL:
        if (op->kind == OP_WAIT_SIGNAL ||
            lane->waits.count < FORMAT_MAX_WAITS) /* An acquire could not tell an untracked one. */
            begin_wait(timeline, lane,
                       (struct wait){id, lane->ns, 0, op->site, lane_block_site(lane),
                                     op->kind == OP_WAIT_LOCK});
        break;
    case OP_WAIT_END:
        end_wait(timeline, lane);
        break;
    case OP_ACQUIRE:
        if (is_innermost_wait(&lane->waits, id, true))
            end_innermost_wait(timeline, lane, PROF_CAUSE_NONE);
        waits_acquire(
            timeline, lane, id,
            (struct hold){lane->ns, {0}, lane->fiber, lane->index, op->site, lane_block_site(lane)},
            false);
        break;
    default:
        release(timeline, lane, id);
    }
}
