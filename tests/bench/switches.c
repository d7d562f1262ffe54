/* Context switches: how well they agree with the kernel's CPU time. */
#include "bench.h"

#include <prof/read.h>

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double usage_ns(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return 1e9 * (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e3 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

static double running_ns(const char *path) {
    prof_reader *reader;
    double ns = 0;
    prof_reader_open(&reader, path, NULL);
    for (const prof_event *event; (event = prof_reader_next(reader));)
        if (event->kind == PROF_EVENT_END)
            ns = (double)(event->duration_ns - event->detail->preempted_ns -
                          event->detail->blocked_ns);
    prof_reader_close(reader);
    return ns;
}

/* A block of two seconds that spins and sleeps by turns, with a rival on its core. */
void measure_switches(const char *path) {
    const prof_config config = {
        .size = sizeof config, .output = path, .switches = PROF_SWITCHES_ON};
    const uint64_t before_ns = now_ns();
    double used_ns;
    cpu_set_t one;
    pid_t rival;
    require(prof_start(&config) == PROF_OK && prof_switches_status(NULL, 0) == PROF_OK,
            "no context switches");
    report("prof_start with PROF_SWITCHES", (double)(now_ns() - before_ns) / MILLION, "ms", "once");
    CPU_ZERO(&one);
    CPU_SET((unsigned)sched_getcpu(), &one);
    rival = sched_setaffinity(0, sizeof one, &one) ? -1 : fork();
    require(rival >= 0, "cannot start a rival");
    if (rival == 0)
        for (alarm(10);;) {
        }
    used_ns = -usage_ns();
    PROF_BEGIN("mixed");
    for (int turn = 0; turn < 300; turn++) {
        for (const uint64_t until = now_ns() + 5 * MILLION; now_ns() < until;) {
        }
        usleep(1000);
    }
    PROF_END();
    used_ns += usage_ns();
    require(kill(rival, SIGKILL) == 0 && waitpid(rival, NULL, 0) == rival && prof_stop() == PROF_OK,
            "cannot stop");
    report("Running time against getrusage", 100 * (running_ns(path) / used_ns - 1), "%",
           "of %.0f ms", used_ns / MILLION);
}
