/* What is measured: a loop of empty blocks, in C or C++, by libprof or by a peer. */
#include "subject.h"

#if defined(LTTNG)
#    define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#    define LTTNG_UST_TRACEPOINT_DEFINE
#    include "tracepoints.h"
#    define ONE_BLOCK()                        \
        lttng_ust_tracepoint(bench, begin, 1); \
        lttng_ust_tracepoint(bench, end, 1)
#elif defined(UFTRACE)
static __attribute__((noinline)) void traced(void) {
    __asm__ __volatile__("");
}
#    define ONE_BLOCK() traced()
#elif defined(CLOCK_PAIR)
#    include <time.h>
#    define ONE_BLOCK()                            \
        static struct timespec times[2];           \
        clock_gettime(CLOCK_MONOTONIC, &times[0]); \
        clock_gettime(CLOCK_MONOTONIC, &times[1])
#else
#    include <prof/prof.h>
#    define ONE_BLOCK() PROF_BLOCK("block")
#endif

__attribute__((aligned(64))) void subject_loop(unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        ONE_BLOCK();
    }
}
