/* The statistics of all but plain blocks, counters and marks. A group is of one kind, and has up to
 * three names. */
#ifndef PROF_CLI_SUMS_GROUPS_H
#define PROF_CLI_SUMS_GROUPS_H

#include "../../base/map.h"
#include "durations.h"
#include "range.h"

enum group_kind {
    GROUP_SERIES,  /* series */
    GROUP_GPU,     /* block, queue */
    GROUP_SPAN,    /* span */
    GROUP_LOCK,    /* lock */
    GROUP_WAIT,    /* wait */
    GROUP_CAUSE,   /* lock or wait, the block that held the lock or the job that fired, which of the
                      two */
    GROUP_ARG,     /* block, argument, queue */
    GROUP_MESSAGE, /* level */
    GROUP_ACTIVITY,
    GROUP_THREAD, /* no name, but its id */
    GROUP_RIVAL   /* the process that preempted */
};

struct group {
    enum group_kind kind;
    const char *names[3];   /* the reader's, or NULL */
    uint64_t id, parent;    /* of an activity; 0 for all past the limit */
    struct durations times; /* the whole ones; of a lock, its waits */
    uint64_t self_ns;
    uint64_t open;  /* those that are not whole */
    uint64_t count; /* acquires, arguments, messages, or an activity's blocks */
    uint64_t contended, held_ns, max_held_ns;
    struct range values;
    uint64_t state_ns[PROF_THREAD_BLOCKED + 1], switches[PROF_THREAD_BLOCKED + 1]; /* of a thread */
    char *thread_name;
    struct {
        uint64_t ns; /* 0 if the thread has recorded nothing */
        uint32_t thread;
        prof_thread_state state;
    } last_switch;
};

/* All zero is empty. */
struct groups {
    ARRAY(struct group) list;
    struct map by_hash; /* to the index + 1 */
    size_t activities;
    uint64_t left_out; /* events, since there were too many groups */
};

/* Takes any event, and ignores those that are in no group. */
void groups_add(struct groups *groups, const prof_reader *reader, const prof_event *event);
/* After the last event. Sorts by kind, and then with the most time first. */
void groups_finish(struct groups *groups, const prof_reader *reader, uint64_t end_ns);
void groups_free(struct groups *groups);

#endif
