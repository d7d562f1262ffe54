/* Linux: asks perf_event_open for context switches.
 *
 * With privileges, each CPU's buffer has an event for the whole CPU. Without, each thread that
 * exists gets an event for each CPU, which its later threads inherit. That can be thousands of
 * descriptors. So a thread with a table of its own holds them: the program cannot close them or run
 * out of its own, and a fork copies none. */
#include "switches.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define BUFFER_BYTES (256 * KIB) /* half of what the kernel grants a user for each CPU */
/* A thread that has no event yet may start another. */
#define LISTINGS 8
#define MOST_DESCRIPTORS (1 << 20) /* the default of fs.nr_open */
/* Linux 5.9; older headers lack the names. */
#define CALL_CLOSE_RANGE 436
#define CLOSE_RANGE_IN_OWN_TABLE 2U

enum phase { PHASE_OPENING, PHASE_OPEN, PHASE_CLOSING };

/* A `tid` of -1 is all threads of the system. */
static int open_event(long tid, uint32_t cpu, uint64_t inherit) {
    struct kernel_event event = {.type = KERNEL_TYPE_SOFTWARE,
                                 .size = sizeof event,
                                 .config = KERNEL_COUNT_DUMMY,
                                 .sample_type = KERNEL_SAMPLE_TID | KERNEL_SAMPLE_TIME,
                                 .flags = inherit | KERNEL_EXCLUDE_KERNEL | KERNEL_EXCLUDE_HV |
                                          KERNEL_SAMPLE_ID_ALL | KERNEL_USE_CLOCKID |
                                          KERNEL_CONTEXT_SWITCH,
                                 .clockid = CLOCK_MONOTONIC};
    return (int)syscall(SYS_perf_event_open, &event, tid, (long)cpu, -1L, KERNEL_FLAG_CLOEXEC);
}

static void drop_buffers(struct os_switches *switches) {
    for (struct cpu_buffer *cpu = switches->cpus; cpu != switches->cpus + switches->cpu_count;
         cpu++) {
        if (cpu->page)
            (void)syscall(SYS_close, cpu->descriptor);
        os_unmap(cpu->page, switches->page_size + switches->data_size);
        cpu->page = NULL;
    }
}

/* `*is_memory` says whether an error is the mapping's. */
static int open_buffers(struct os_switches *switches, long tid, uint64_t inherit, bool *is_memory) {
    int result = ENODEV;
    for (uint32_t index = 0; index < MOST_CPUS; index++) {
        const int descriptor = open_event(tid, index, inherit);
        void *memory = descriptor < 0 ? MAP_FAILED
                                      : mmap(NULL, switches->page_size + switches->data_size,
                                             PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
        const int error = memory == MAP_FAILED ? errno : 0;
        if (index && descriptor < 0 &&
            error == EINVAL) /* It is past the last. musl would count only the allowed ones. */
            break;
        switches->cpu_count = index + 1;
        *is_memory = descriptor >= 0;
        if (error && descriptor >= 0)
            (void)syscall(SYS_close, descriptor);
        if (error && error != ENODEV) {
            drop_buffers(switches);
            return error;
        }
        if (!error) {
            switches->cpus[index] = (struct cpu_buffer){.page = memory, .descriptor = descriptor};
            result = 0;
        }
    }
    return result;
}

static int open_largest_buffers(struct os_switches *switches, long tid, uint64_t inherit,
                                bool *is_memory) {
    int error;
    switches->inherit = inherit;
    switches->data_size = (size_t)max_u64(BUFFER_BYTES, switches->page_size);
    while ((error = open_buffers(switches, tid, inherit, is_memory)) && *is_memory &&
           switches->data_size > switches->page_size)
        switches->data_size /= 2;
    return error;
}

/* The limit is the whole process's, so it is raised only if need be, and only until the threads are
 * attached. */
static bool raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == limit.rlim_max)
        return false;
    limit.rlim_cur = limit.rlim_max;
    return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

static int attach_to_cpu(struct os_switches *switches, uint32_t tid, uint32_t cpu) {
    int descriptor = open_event((long)tid, cpu, switches->inherit);
    if (descriptor < 0 && errno == EMFILE && raise_descriptor_limit()) {
        switches->has_raised_limit = true;
        descriptor = open_event((long)tid, cpu, switches->inherit);
    }
    return descriptor < 0 ||
                   syscall(SYS_ioctl, descriptor, KERNEL_SET_OUTPUT, switches->cpus[cpu].descriptor)
               ? errno
               : 0;
}

static void attach_thread(void *user, const char *name) {
    struct os_switches *switches = user;
    const uint32_t tid = (uint32_t)strtoul(name, NULL, 10);
    int error = 0;
    switches->has_seen_itself |= tid == switches->threads[0];
    for (size_t i = switches->thread_count; i--;)
        if (switches->threads[i] == tid)
            return;
    if (tid && switches->thread_count == MOST_EARLIER_THREADS) {
        switches->left_out++;
        switches->error = EMFILE;
    }
    if (!tid || switches->thread_count == MOST_EARLIER_THREADS)
        return;
    switches->threads[switches->thread_count++] = tid;
    for (uint32_t cpu = 0; cpu < switches->cpu_count && !error; cpu++)
        error = switches->cpus[cpu].page ? attach_to_cpu(switches, tid, cpu) : 0;
    if (error && error != ESRCH) {
        switches->left_out++;
        switches->error = error;
    }
}

static void attach_threads(struct os_switches *switches, char advice[OS_ADVICE_SIZE]) {
    struct rlimit limit;
    size_t before = 0;
    (void)getrlimit(RLIMIT_NOFILE, &limit);
    switches->threads[switches->thread_count++] = os_thread_id();
    for (int listing = 0; listing < LISTINGS && before != switches->thread_count &&
                          switches->thread_count < MOST_EARLIER_THREADS;
         listing++) {
        before = switches->thread_count;
        os_folder_each("/proc/self/task", attach_thread, switches);
    }
    if (switches->has_raised_limit)
        (void)setrlimit(RLIMIT_NOFILE, &limit);
    if (switches->left_out)
        (void)snprintf(
            advice, OS_ADVICE_SIZE,
            "%zu threads that began before prof_start are left out (%s); start before they do",
            switches->left_out, strerror(switches->error));
}

static prof_status explain_refusal(int error, bool is_memory, char advice[OS_ADVICE_SIZE]) {
    const char *remedy = "see perf_event_open(2)";
    prof_status status = PROF_ERR_SYSTEM;
    if (is_memory) {
        remedy =
            "raise the limit on locked memory, ulimit -l, or the sysctl kernel.perf_event_mlock_kb";
    } else if (error == EACCES || error == EPERM) {
        status = PROF_ERR_DENIED;
        remedy = "run sysctl kernel.perf_event_paranoid=2, or give the program CAP_PERFMON; a "
                 "container must also allow the call";
    } else if (error == ENOSYS || error == ENOENT || error == EINVAL || error == EOPNOTSUPP ||
               error == E2BIG) {
        status = PROF_ERR_UNSUPPORTED;
        remedy = "it takes Linux 4.17 with CONFIG_PERF_EVENTS, and no emulator or sandbox that "
                 "hides the call";
    }
    (void)snprintf(advice, OS_ADVICE_SIZE, "%s: %s; %s",
                   is_memory ? "mapping the kernel's buffers" : "perf_event_open", strerror(error),
                   remedy);
    return status;
}

static prof_status open_for_threads(struct os_switches *switches, char advice[OS_ADVICE_SIZE]) {
    bool is_memory = false;
    int error =
        open_largest_buffers(switches, 0, KERNEL_INHERIT | KERNEL_INHERIT_THREAD, &is_memory);
    if (error == EINVAL) /* Before Linux 5.13, child processes inherit too. */
        error = open_largest_buffers(switches, 0, KERNEL_INHERIT, &is_memory);
    if (error)
        return explain_refusal(error, is_memory, advice);
    attach_threads(switches, advice);
    if (switches->has_seen_itself)
        return PROF_OK;
    (void)snprintf(advice, OS_ADVICE_SIZE,
                   "the threads cannot be listed; mount /proc for this PID namespace");
    return PROF_ERR_SYSTEM;
}

/* Gives the calling thread an empty table of descriptors. Before Linux 5.9 that begins as a copy of
 * the program's. */
static bool take_own_table(void) {
    struct rlimit limit;
    if (syscall(CALL_CLOSE_RANGE, 0U, ~0U, CLOSE_RANGE_IN_OWN_TABLE) == 0)
        return true;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || unshare(CLONE_FILES) != 0)
        return false;
    for (long descriptor = 0; (uint64_t)descriptor < min_u64(limit.rlim_cur, MOST_DESCRIPTORS);
         descriptor++)
        (void)syscall(SYS_close, descriptor);
    return true;
}

/* The descriptors close as it ends. */
static void holder_main(void *argument) {
    struct os_switches *switches = argument;
    if (!take_own_table())
        switches->status = explain_refusal(errno, false, switches->advice);
    else if (open_largest_buffers(switches, -1, 0, &(bool){false}) != 0)
        switches->status = open_for_threads(switches, switches->advice);
    STORE_ORDERED(&switches->phase, PHASE_OPEN);
    os_wake(&switches->phase);
    while (LOAD_ORDERED(&switches->phase) == PHASE_OPEN)
        os_wait(&switches->phase, PHASE_OPEN, OS_FOREVER);
    drop_buffers(switches);
}

INTERNAL prof_status os_switches_open(struct os_switches **opened, bool take_over,
                                      char advice[OS_ADVICE_SIZE]) {
    struct os_switches *switches = os_map(sizeof *switches);
    prof_status status;
    (void)take_over;
    if (!switches)
        return PROF_ERR_NO_MEMORY;
    switches->pid = os_process_id();
    switches->page_size = (size_t)sysconf(_SC_PAGESIZE);
    switches->advice = advice;
    switches->holder = (struct os_thread){"prof switches", holder_main, switches, 0};
    if (os_thread_start(&switches->holder) != 0) {
        os_unmap(switches, sizeof *switches);
        return PROF_ERR_SYSTEM;
    }
    while (LOAD_ORDERED(&switches->phase) == PHASE_OPENING)
        os_wait(&switches->phase, PHASE_OPENING, OS_FOREVER);
    status = switches->status;
    if (status == PROF_OK)
        *opened = switches;
    else
        os_switches_close(switches);
    return status;
}

INTERNAL void os_switches_close(struct os_switches *switches) {
    STORE_ORDERED(&switches->phase, PHASE_CLOSING);
    os_wake(&switches->phase);
    os_thread_join(&switches->holder);
    os_unmap(switches, sizeof *switches);
}
