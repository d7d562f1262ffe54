/* A thread records nothing while it has no core, so such a stretch lies wholly in its innermost
 * block. */
#include "switches.h"

#include "blocks.h"

/* The two clocks differ by less. A thread's event that comes later after it left shows that a
 * switch is missing. */
#define CLOCK_SLACK (50 * MICROSECOND)

INTERNAL void switches_meet_lane(struct timeline *timeline, struct lane *lane) {
    struct system_thread *thread =
        timeline->has_system ? registry_get(&timeline->tids, lane->thread.tid, &timeline->outcome)
                             : NULL;
    if (!thread)
        return;
    thread->lane = lane;
    thread->entry.is_live = !(lane->first->header.flags & EVENTS_LAST);
}

INTERNAL void switches_charge(struct timeline *timeline, struct lane *lane, uint64_t ns) {
    const uint64_t off_ns = minus_u64(ns, max_u64(lane->charged_ns, lane->alive_ns));
    struct block_extra *extra =
        off_ns && lane->stack.count
            ? blocks_extra(timeline, &lane->stack.items[lane->stack.count - 1])
            : NULL;
    if (extra)
        blocks_add_time_off(extra, lane->state == PROF_THREAD_PREEMPTED ? off_ns : 0,
                            lane->state == PROF_THREAD_BLOCKED ? off_ns : 0);
    lane->charged_ns = max_u64(lane->charged_ns, ns);
    if (ns > lane->left_ns + CLOCK_SLACK)
        lane->state = PROF_THREAD_RUNNING;
}

/* A thread that gets a core, and was not seen to leave one, was off since before the switches
 * began. It counts as blocked, as nearly all such threads are. */
static void follow_on_lane(struct timeline *timeline, struct lane *lane, const prof_event *event,
                           prof_thread_state state) {
    if (event->kind == PROF_EVENT_SWITCH_IN && event->cause == PROF_CAUSE_OPEN &&
        !timeline->switch_gaps) {
        lane->state = PROF_THREAD_BLOCKED;
        lane->charged_ns = event->begin_ns;
    }
    if (lane->state != PROF_THREAD_RUNNING && event->kind == PROF_EVENT_SWITCH_IN)
        switches_charge(timeline, lane, event->time_ns);
    lane->state = state;
    lane->left_ns = lane->charged_ns = event->time_ns;
}

static void add_switch(struct timeline *timeline, const struct lane *system, bool is_in,
                       const struct payload *payload) {
    const uint64_t *values = payload->values;
    const prof_thread_state state = is_in                         ? PROF_THREAD_RUNNING
                                    : values[THREAD_IS_PREEMPTED] ? PROF_THREAD_PREEMPTED
                                                                  : PROF_THREAD_BLOCKED;
    const uint32_t site =
        payload->text.size ? sites_made_up(&timeline->sites, payload->text, "", &timeline->outcome)
                           : PROF_NONE;
    struct system_thread *thread =
        registry_get(&timeline->tids, values[THREAD_TID], &timeline->outcome);
    const prof_capture *capture = &timeline->outcome.capture;
    struct detailed added;
    bool is_whole;
    if (!thread)
        return;
    is_whole = thread->since_ns && thread->gaps == timeline->switch_gaps &&
               (thread->state == PROF_THREAD_RUNNING) != is_in;
    added = timeline_add_detailed(timeline, thread->lane,
                                  is_in ? PROF_EVENT_SWITCH_IN : PROF_EVENT_SWITCH_OUT, site);
    added.event->time_ns = system->ns;
    added.event->cause = is_whole           ? PROF_CAUSE_NONE
                         : thread->since_ns ? PROF_CAUSE_MISSING
                                            : PROF_CAUSE_OPEN;
    added.event->begin_ns = min_u64(
        system->ns, max_u64(is_whole ? thread->since_ns
                                     : max_u64(timeline->switch_gap_ns, capture->switches_from_ns),
                            capture->start_ns));
    added.event->duration_ns = system->ns - added.event->begin_ns;
    added.detail->tid = (uint32_t)values[THREAD_TID];
    added.detail->cpu = (uint32_t)values[THREAD_CPU];
    added.detail->state = !is_in ? state : is_whole ? thread->state : PROF_THREAD_BLOCKED;
    added.detail->wait_reason = (uint32_t)(values[THREAD_REASON] - 1);
    if (values[THREAD_OTHER_PID]) {
        added.detail->other_pid = (uint32_t)(values[THREAD_OTHER_PID] - 1);
        added.detail->other_tid = (uint32_t)values[THREAD_OTHER_TID];
    }
    if (thread->lane)
        follow_on_lane(timeline, thread->lane, added.event, state);
    *thread = (struct system_thread){thread->entry, thread->lane, state, max_u64(system->ns, 1),
                                     timeline->switch_gaps};
}

static void add_gap(struct timeline *timeline, const struct lane *system, uint64_t count) {
    prof_event *event =
        count ? timeline_add(timeline, NULL, PROF_EVENT_SWITCHES_LOST, system->ns) : NULL;
    timeline->switch_gaps++;
    timeline->switch_gap_ns = system->ns;
    timeline->outcome.capture.switches_lost += count;
    if (event)
        event->value.as.u = count;
}

static void add_usage(struct timeline *timeline, const struct lane *system,
                      const uint64_t *values) {
    static const char *const kinds[USAGE_KIND_COUNT][2] = {{"process CPU time", "ns"},
                                                           {"page faults", ""},
                                                           {"major page faults", ""},
                                                           {"resident memory", "bytes"},
                                                           {"", "ns"}};
    const struct system_thread *thread = registry_find(&timeline->tids, values[USAGE_TID]);
    const struct lane *lane =
        values[USAGE_KIND] == USAGE_THREAD_CPU && thread ? thread->lane : NULL;
    char name[256];
    prof_event *event;
    uint32_t site;
    if (values[USAGE_KIND] >= USAGE_KIND_COUNT ||
        (values[USAGE_KIND] == USAGE_THREAD_CPU && !lane)) {
        timeline->outcome.capture.unknown += values[USAGE_KIND] >= USAGE_KIND_COUNT;
        return;
    }
    if (lane)
        (void)snprintf(name, sizeof name, "CPU time of %.200s (%lu)",
                       *lane->thread.name ? lane->thread.name : "thread",
                       (unsigned long)lane->thread.tid);
    site = sites_made_up(&timeline->sites, text_of(lane ? name : kinds[values[USAGE_KIND]][0]),
                         kinds[values[USAGE_KIND]][1], &timeline->outcome);
    event = site == PROF_NONE ? NULL : timeline_add(timeline, NULL, PROF_EVENT_COUNTER, system->ns);
    if (event) {
        event->site = site;
        event->value.as.u = values[USAGE_VALUE];
    }
}

INTERNAL void switches_run(struct timeline *timeline, const struct lane *system, enum op_kind kind,
                           const struct payload *payload) {
    if (kind == OP_USAGE)
        add_usage(timeline, system, payload->values);
    else if (kind == OP_SWITCHES_LOST)
        add_gap(timeline, system, payload->values[0]);
    else
        add_switch(timeline, system, kind == OP_THREAD_IN, payload);
}
