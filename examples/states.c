/* Three blocks that each take 100 ms, for three different reasons. It needs no root.
 *
 *     states states.prof && prof stats states.prof */
#include <prof/prof.h>

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <time.h>

#define DURATION_NS 100000000

static void spin_for(uint64_t ns) {
    for (const uint64_t until = prof_now() + ns; prof_now() < until;) {
    }
}

static void *rival(void *start) {
    prof_thread_name("rival");
    pthread_barrier_wait(start);
    PROF_BLOCK("rival");
    spin_for(2 * DURATION_NS);
    return NULL;
}

/* The rival shares the core, and on Linux a thread may lower its own priority. */
static int starve(void) {
    pthread_barrier_t start;
    pthread_t thread;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((unsigned)sched_getcpu(), &one);
    pthread_barrier_init(&start, NULL, 2);
    if (sched_setaffinity(0, sizeof one, &one) || pthread_create(&thread, NULL, rival, &start) ||
        setpriority(PRIO_PROCESS, 0, 19))
        return 1;
    pthread_barrier_wait(&start);
    {
        PROF_BLOCK("starved");
        spin_for(DURATION_NS);
    }
    return pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    const prof_config config = {.size = sizeof config,
                                .output = argc > 1 ? argv[1] : "states.prof",
                                .switches = PROF_SWITCHES_ON,
                                .usage_ns = 10000000};
    if (prof_start(&config) != PROF_OK || prof_switches_status(NULL, 0) != PROF_OK)
        return 1; /* The log has said why. */
    prof_thread_name("main");
    {
        PROF_BLOCK("spins");
        spin_for(DURATION_NS);
    }
    {
        PROF_BLOCK("sleeps");
        nanosleep(&(struct timespec){0, DURATION_NS}, NULL);
    }
    return starve() || prof_stop() != PROF_OK;
}
