/* One mutex guards every queue. A fiber leaves its thread with that mutex locked, and the worker's
 * loop takes it over, so no other worker can resume the fiber before it is saved. */
#include "jobs.h"

#include <prof/prof.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#define MOST_WORKERS 16
#define STACK_BYTES 65536

struct fiber {
    prof_fiber profile;
    ucontext_t context, *worker;
    struct fiber *next;
    bool is_finished;

    const char *name;
    job_fn run;
    void *argument;
    struct signal *done;
    uint64_t link, activity;
    char stack[STACK_BYTES];
};

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t work, fired;
    struct fiber_queue ready;
    struct fiber *starting;
    bool stopping;
    int count, numbered;
    pthread_t workers[MOST_WORKERS];
} jobs = {.mutex = PTHREAD_MUTEX_INITIALIZER,
          .work = PTHREAD_COND_INITIALIZER,
          .fired = PTHREAD_COND_INITIALIZER};

static void push(struct fiber_queue *queue, struct fiber *fiber) {
    fiber->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = fiber;
    queue->last = fiber;
}

static struct fiber *pop(struct fiber_queue *queue) {
    struct fiber *fiber = queue->first;
    if (fiber)
        queue->first = fiber->next;
    return fiber;
}

static void make_ready(struct fiber *fiber) {
    push(&jobs.ready, fiber);
    pthread_cond_signal(&jobs.work);
}

/* Called with the mutex, and returns with it, maybe on another thread. */
static void park(struct fiber *self, struct fiber_queue *queue) {
    push(queue, self);
    swapcontext(&self->context, self->worker);
}

static void run_job(struct fiber *self) {
    PROF_BLOCK_NAMED(self->name, "jobs");
    prof_link_to(self->link);
    prof_job((uintptr_t)self->done);
    self->run(self, self->argument);
    pthread_mutex_lock(&jobs.mutex);
    if (--self->done->pending)
        return;
    prof_signal((uintptr_t)self->done);
    for (struct fiber *waiter; (waiter = pop(&self->done->waiters));)
        make_ready(waiter);
    pthread_cond_broadcast(&jobs.fired);
}

static void fiber_main(void) {
    struct fiber *self = jobs.starting;
    pthread_mutex_unlock(&jobs.mutex);
    if (self->activity)
        prof_activity(self->activity, 0);
    run_job(self);
    self->is_finished = true;
    setcontext(self->worker);
}

static void resume(struct fiber *fiber) {
    ucontext_t here;
    jobs.starting = fiber;
    fiber->worker = &here;
    prof_fiber_switch(NULL, &fiber->profile);
    swapcontext(&here, &fiber->context);
    prof_fiber_switch(fiber->is_finished ? NULL : &fiber->profile, NULL);
    if (fiber->is_finished)
        free(fiber);
}

static void *worker_main(void *unused) {
    char name[32];
    pthread_mutex_lock(&jobs.mutex);
    (void)snprintf(name, sizeof name, "worker %d", ++jobs.numbered);
    prof_thread_name(name);
    prof_thread_group("jobs", jobs.numbered, false);
    while (jobs.ready.first || !jobs.stopping) {
        if (jobs.ready.first)
            resume(pop(&jobs.ready));
        else
            pthread_cond_wait(&jobs.work, &jobs.mutex);
    }
    pthread_mutex_unlock(&jobs.mutex);
    return unused;
}

void jobs_start(int workers) {
    for (; jobs.count < workers && jobs.count < MOST_WORKERS; jobs.count++)
        if (pthread_create(&jobs.workers[jobs.count], NULL, worker_main, NULL) != 0)
            abort();
}

void jobs_stop(void) {
    pthread_mutex_lock(&jobs.mutex);
    jobs.stopping = true;
    pthread_cond_broadcast(&jobs.work);
    pthread_mutex_unlock(&jobs.mutex);
    while (jobs.count)
        pthread_join(jobs.workers[--jobs.count], NULL);
}

static void prepare_context(struct fiber *fiber) {
    if (getcontext(&fiber->context) != 0)
        abort();
    fiber->context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = sizeof fiber->stack};
    makecontext(&fiber->context, fiber_main, 0);
}

void jobs_run(const char *name, job_fn run, void *argument, struct signal *done) {
    struct fiber *fiber = calloc(1, sizeof *fiber);
    if (!fiber)
        abort();
    prepare_context(fiber);
    fiber->name = name;
    fiber->run = run;
    fiber->argument = argument;
    fiber->done = done;
    fiber->activity = prof_current_activity();
    fiber->link = prof_new_id();
    prof_link_from(fiber->link);
    pthread_mutex_lock(&jobs.mutex);
    done->pending++;
    make_ready(fiber);
    pthread_mutex_unlock(&jobs.mutex);
}

void jobs_wait(struct fiber *self, struct signal *signal) {
    pthread_mutex_lock(&jobs.mutex);
    if (signal->pending) {
        PROF_WAIT_SIGNAL("jobs", (uintptr_t)signal);
        while (signal->pending) {
            if (self)
                park(self, &signal->waiters);
            else
                pthread_cond_wait(&jobs.fired, &jobs.mutex);
        }
        prof_wait_end();
    }
    pthread_mutex_unlock(&jobs.mutex);
}

void jobs_yield(struct fiber *self) {
    pthread_mutex_lock(&jobs.mutex);
    park(self, &jobs.ready);
    pthread_mutex_unlock(&jobs.mutex);
}

void fiber_lock(struct fiber *self, struct fiber_mutex *mutex) {
    pthread_mutex_lock(&jobs.mutex);
    if (mutex->is_locked) {
        PROF_WAIT_LOCK("fiber mutex", mutex);
        park(self, &mutex->waiters);
    }
    mutex->is_locked = true;
    PROF_LOCK_ACQUIRED("fiber mutex", mutex);
    pthread_mutex_unlock(&jobs.mutex);
}

/* It passes straight to the first waiter. */
void fiber_unlock(struct fiber_mutex *mutex) {
    pthread_mutex_lock(&jobs.mutex);
    prof_lock_released(mutex);
    mutex->is_locked = mutex->waiters.first != NULL;
    if (mutex->is_locked)
        make_ready(pop(&mutex->waiters));
    pthread_mutex_unlock(&jobs.mutex);
}
