/* A job system on ucontext fibers. A job that waits gives its thread to another, and goes on
 * wherever a thread is free. */
#ifndef ENGINE_JOBS_H
#define ENGINE_JOBS_H

#include <stdbool.h>

struct fiber;

struct fiber_queue {
    struct fiber *first, *last;
};

/* Fires when all its jobs are done. All zero has none. */
struct signal {
    int pending;
    struct fiber_queue waiters;
};

/* A mutex that suspends the fiber and not the thread. All zero is unlocked. */
struct fiber_mutex {
    bool is_locked;
    struct fiber_queue waiters;
};

/* `self` is the job's fiber, for the calls below. */
typedef void (*job_fn)(struct fiber *self, void *argument);

void jobs_start(int workers);
void jobs_stop(void);

/* `name` lasts until the job is done. */
void jobs_run(const char *name, job_fn run, void *argument, struct signal *done);
/* `self` is NULL on a thread that is no worker. */
void jobs_wait(struct fiber *self, struct signal *signal);
void jobs_yield(struct fiber *self);

void fiber_lock(struct fiber *self, struct fiber_mutex *mutex);
void fiber_unlock(struct fiber_mutex *mutex);

#endif
