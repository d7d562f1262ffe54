/* Linux: the kernel's buffers of context switches. There is one a CPU, since one a thread would
 * soon pass the limit on locked memory. */
#ifndef PROF_OS_LINUX_SWITCHES_H
#define PROF_OS_LINUX_SWITCHES_H

#include "../system.h"
#include "perf_event.h"

#define MOST_CPUS 1024
#define MOST_EARLIER_THREADS 16384

struct cpu_buffer {
    struct kernel_buffer *page; /* NULL if the CPU is offline */
    int descriptor;             /* the holder's */
    uint64_t head, tail;
    bool has_next;
    struct os_switch next, last;
};

struct os_switches {
    uint32_t pid, cpu_count;
    size_t page_size, data_size;
    struct cpu_buffer cpus[MOST_CPUS];
    struct cpu_buffer *pending[MOST_CPUS];

    /* For opening. */
    struct os_thread holder;
    uint32_t phase;
    prof_status status;
    char *advice;
    uint64_t inherit;
    bool has_raised_limit, has_seen_itself;
    int error; /* the latest that kept a thread out */
    size_t thread_count, left_out;
    uint32_t threads[MOST_EARLIER_THREADS];
};

#endif
