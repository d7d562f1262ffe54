/* The thread that takes in context switches and usage. It blocks all signals, and calls no hook. */
#ifndef PROF_SOURCE_WATCHER_H
#define PROF_SOURCE_WATCHER_H

#include "../os/beacon.h"
#include "feed.h"

#define WATCHER_NAMES 64

/* All zero is one that does nothing. */
struct watcher {
    struct os_switches *switches; /* may be NULL; the watcher closes it */
    uint64_t usage_ns;            /* the period, or 0 */
    struct feed feed;

    struct os_thread thread;
    bool is_running, is_stopping;
    struct beacon wanted, served;
    uint32_t requests, answers;

    struct clock_point now, rate_base, next_rate_base;
    uint64_t state; /* the recording's, at the turn before */
    bool is_discarding, has_gap;
    uint64_t lost; /* in that gap */
    struct {
        uint32_t pid;
        uint64_t read_ns;
        char name[64];
    } names[WATCHER_NAMES];
};

/* Starts the thread, if there is anything to watch. Returns 0 or an error code. */
INTERNAL int watcher_start(struct watcher *watcher, struct region *region, uint64_t usage_ns);
/* Waits until the switches up to now are published. Any thread. */
INTERNAL void watcher_flush(struct watcher *watcher);
/* Publishes the rest. Also after a failed start, or none. */
INTERNAL void watcher_stop(struct watcher *watcher);

#endif
