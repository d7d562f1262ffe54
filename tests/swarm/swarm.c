/* Each block has its fiber's number as an argument, and each turn the id of the thread that really
 * runs it. */
#include "swarm.h"

#include "../../examples/engine/jobs.h"

#include <prof/prof.h>

#include <pthread.h>
#include <sched.h>

static struct signal gate;
static int arrived;
/* Through a pointer, or the compiler would keep the result across a switch. */
static pthread_t (*volatile own_thread)(void) = pthread_self;

static void keep_gate_shut(struct fiber *self, void *unused) {
    (void)unused;
    while (__atomic_load_n(&arrived, __ATOMIC_RELAXED) < SWARM_FIBERS)
        jobs_yield(self);
}

/* The events stand on both sides of a switch in one function, where a compiler would keep the
 * thread's address. */
static void wander(struct fiber *self, void *argument) {
    const int number = *(const int *)argument;
    PROF_BLOCK("scoped");
    PROF_ARG("number", number);
    __atomic_fetch_add(&arrived, 1, __ATOMIC_RELAXED);
    jobs_wait(self, &gate);
    for (int turn = 0; turn < SWARM_TURNS; turn++) {
        PROF_BEGIN("bare");
        PROF_ARG("number", number);
        jobs_yield(self);
        PROF_COUNTER("thread", (uintptr_t)own_thread());
        PROF_ARG("again", number);
        PROF_END();
        if (number % 100 == turn)
            sched_yield(); /* so that the threads take turns on a single core too */
    }
    PROF_ARG("again", number);
}

int swarm_run(const char *path) {
    static int numbers[SWARM_FIBERS];
    const prof_config config = {
        .size = sizeof config, .output = path, .overflow = PROF_OVERFLOW_WAIT};
    struct signal done = {0};
    if (prof_start(&config) != PROF_OK)
        return 1;
    jobs_run("gate", keep_gate_shut, NULL, &gate);
    for (int i = 0; i < SWARM_FIBERS; i++) {
        numbers[i] = i;
        jobs_run("wander", wander, &numbers[i], &done);
    }
    jobs_start(4);
    jobs_wait(NULL, &done);
    jobs_stop();
    return prof_stop() != PROF_OK;
}
