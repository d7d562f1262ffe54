/* Finds each event's groups by a hash of their names. */
#include "groups.h"

#include "../output/details.h"

#define MOST_GROUPS 131072
#define MOST_ACTIVITIES 16384

static uint64_t hash_of(const struct group *group) {
    uint64_t hash = hash_u64(group->id) + group->kind;
    for (size_t i = 0; i < COUNT_OF(group->names); i++)
        hash = hash_u64(hash + (group->names[i]
                                    ? hash_bytes(group->names[i], strlen(group->names[i])) + 1
                                    : 0));
    return hash;
}

static int compare_names(const struct group *a, const struct group *b) {
    int order = 0;
    for (size_t i = 0; i < COUNT_OF(a->names) && !order; i++)
        order = a->names[i] && b->names[i] ? strcmp(a->names[i], b->names[i])
                                           : !b->names[i] - !a->names[i];
    return order ? order : (a->id > b->id) - (a->id < b->id);
}

/* NULL if it is not there, and is not to be added. */
static struct group *find_group(struct groups *groups, const struct group *wanted, bool may_add) {
    uint64_t key = hash_of(wanted);
    uint32_t found;
    for (; (found = map_get(&groups->by_hash, key)) != 0; key++) {
        struct group *group = &groups->list.items[found - 1];
        if (group->kind == wanted->kind && compare_names(group, wanted) == 0)
            return group;
    }
    if (!may_add)
        return NULL;
    need(ARRAY_PUSH(groups->list, *wanted) &&
         map_add(&groups->by_hash, key, (uint32_t)groups->list.count));
    return &groups->list.items[groups->list.count - 1];
}

static struct group *group_of(struct groups *groups, enum group_kind kind, const char *first,
                              const char *second, const char *third) {
    struct group *group =
        find_group(groups, &(struct group){.kind = kind, .names = {first, second, third}},
                   groups->list.count < MOST_GROUPS);
    groups->left_out += !group;
    return group;
}

static struct group *activity_of(struct groups *groups, uint64_t id) {
    const size_t before = groups->list.count;
    struct group *group = find_group(groups, &(struct group){.kind = GROUP_ACTIVITY, .id = id},
                                     groups->activities < MOST_ACTIVITIES);
    groups->activities += groups->list.count - before;
    return group ? group : find_group(groups, &(struct group){.kind = GROUP_ACTIVITY}, true);
}

static const char *name_at(const prof_reader *reader, uint32_t site) {
    return site == PROF_NONE ? NULL : prof_reader_site(reader, site)->name;
}

static void add_times(struct group *group, const prof_event *event) {
    if (!group)
        return;
    group->open += event->cause != PROF_CAUSE_NONE;
    if (event->cause == PROF_CAUSE_NONE) {
        durations_add(&group->times, event->duration_ns);
        group->self_ns += event->self_ns;
    }
}

static void add_block_details(struct groups *groups, const prof_reader *reader,
                              const prof_event *event) {
    const prof_detail *detail = event->detail;
    const char *name = name_at(reader, event->site);
    const char *queue = name_at(reader, detail->queue);
    if (queue)
        add_times(group_of(groups, GROUP_GPU, name, queue, NULL), event);
    for (uint32_t i = 0; i < detail->arg_count; i++) {
        struct group *group =
            group_of(groups, GROUP_ARG, name, name_at(reader, detail->args[i].site), queue);
        if (group)
            group->count++;
        if (group && !detail->args[i].text)
            range_add(&group->values, detail->args[i].value);
    }
    if (event->kind == PROF_EVENT_END && event->activity && event->cause == PROF_CAUSE_NONE) {
        struct group *activity = activity_of(groups, event->activity);
        activity->count++;
        activity->self_ns += event->self_ns;
    }
}

static void add_wait(struct groups *groups, const prof_reader *reader, const prof_event *event) {
    const prof_detail *detail = event->detail;
    const char *name = name_at(reader, event->site);
    const bool has_cause = detail->other_thread != PROF_NONE;
    struct group *group =
        group_of(groups, detail->is_lock ? GROUP_LOCK : GROUP_WAIT, name, NULL, NULL);
    add_times(group, event);
    if (group)
        group->contended += has_cause && event->cause == PROF_CAUSE_NONE;
    if (has_cause && event->cause == PROF_CAUSE_NONE)
        add_times(group_of(groups, GROUP_CAUSE, name, name_at(reader, detail->other_site),
                           detail->is_lock ? "lock" : "signal"),
                  event);
}

static void add_hold(struct group *lock, const prof_event *release) {
    if (!lock)
        return;
    lock->count++;
    if (release->cause == PROF_CAUSE_NONE) {
        lock->held_ns += release->duration_ns;
        lock->max_held_ns = max_u64(lock->max_held_ns, release->duration_ns);
    }
}

/* `parent` holds the index + 1 of the rival that has the thread's core. */
static void add_switch(struct groups *groups, const prof_reader *reader, const prof_event *event) {
    const prof_detail *detail = event->detail;
    const bool is_in = event->kind == PROF_EVENT_SWITCH_IN;
    struct group *rival =
        !is_in && event->site != PROF_NONE
            ? group_of(groups, GROUP_RIVAL, name_at(reader, event->site), NULL, NULL)
            : NULL;
    const uint64_t next_rival =
        rival && event->thread != PROF_NONE ? (uint64_t)(rival - groups->list.items) + 1 : 0;
    struct group *thread =
        find_group(groups, &(struct group){.kind = GROUP_THREAD, .id = detail->tid},
                   groups->list.count < MOST_GROUPS);
    const char *name =
        event->thread == PROF_NONE ? NULL : prof_reader_thread(reader, event->thread)->name;
    if (!thread)
        return;
    if (name && (!thread->thread_name || strcmp(name, thread->thread_name) != 0)) {
        free(thread->thread_name);
        thread->thread_name = needed(strdup(name));
    }
    thread->switches[detail->state] += !is_in;
    if (ends_known_stretch(event))
        thread->state_ns[is_in ? detail->state : PROF_THREAD_RUNNING] += event->duration_ns;
    if (is_in && thread->parent)
        add_times(&groups->list.items[thread->parent - 1], event);
    thread->parent = next_rival;
    thread->last_switch.ns = name ? event->time_ns : 0;
    thread->last_switch.thread = event->thread;
    thread->last_switch.state = is_in ? PROF_THREAD_RUNNING : detail->state;
}

void groups_add(struct groups *groups, const prof_reader *reader, const prof_event *event) {
    const char *name = name_at(reader, event->site);
    struct group *group;
    switch (event->kind) {
    case PROF_EVENT_END:
    case PROF_EVENT_LATE_BLOCK:
        add_block_details(groups, reader, event);
        break;
    case PROF_EVENT_FRAME:
        if (name && event->cause != PROF_CAUSE_OPEN)
            add_times(group_of(groups, GROUP_SERIES, name, NULL, NULL), event);
        break;
    case PROF_EVENT_SPAN_END:
        if (name)
            add_times(group_of(groups, GROUP_SPAN, name, NULL, NULL), event);
        break;
    case PROF_EVENT_WAIT_END:
        add_wait(groups, reader, event);
        break;
    case PROF_EVENT_LOCK_RELEASE:
        add_hold(group_of(groups, GROUP_LOCK, name, NULL, NULL), event);
        break;
    case PROF_EVENT_SWITCH_OUT:
    case PROF_EVENT_SWITCH_IN:
        add_switch(groups, reader, event);
        break;
    case PROF_EVENT_MESSAGE:
        group = find_group(
            groups, &(struct group){.kind = GROUP_MESSAGE, .id = event->detail->level}, true);
        group->count++;
        break;
    case PROF_EVENT_ACTIVITY:
    case PROF_EVENT_FIBER_SWITCH:
        group = event->activity ? activity_of(groups, event->activity) : NULL;
        if (group && group->id && event->detail->parent)
            group->parent = event->detail->parent;
        break;
    default:
        break;
    }
}

static int compare_groups(const void *left, const void *right) {
    const struct group *a = left;
    const struct group *b = right;
    const uint64_t a_ns =
        a->times.total +
        (a->kind == GROUP_ACTIVITY ? a->self_ns : a->state_ns[PROF_THREAD_RUNNING]);
    const uint64_t b_ns =
        b->times.total +
        (b->kind == GROUP_ACTIVITY ? b->self_ns : b->state_ns[PROF_THREAD_RUNNING]);
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a_ns != b_ns && a->kind != GROUP_SERIES)
        return a_ns > b_ns ? -1 : 1;
    return compare_names(a, b);
}

void groups_finish(struct groups *groups, const prof_reader *reader, uint64_t end_ns) {
    for (size_t i = 0; i < groups->list.count; i++) {
        struct group *group = &groups->list.items[i];
        if (group->last_switch.ns)
            group->state_ns[group->last_switch.state] += minus_u64(
                end_of_switches(reader, group->last_switch.thread, end_ns), group->last_switch.ns);
    }
    if (groups->list.count)
        qsort(groups->list.items, groups->list.count, sizeof *groups->list.items, compare_groups);
}

void groups_free(struct groups *groups) {
    for (size_t i = 0; i < groups->list.count; i++) {
        durations_free(&groups->list.items[i].times);
        free(groups->list.items[i].thread_name);
    }
    free(groups->list.items);
    free(groups->by_hash.slots);
}
