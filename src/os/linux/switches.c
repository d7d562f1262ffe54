/* Linux: context switches. With privileges each CPU's buffer has those of the whole CPU, which name
 * the other thread. */
#include "perf.h"

#define SWITCH_BUFFER_BYTES (256 * KIB) /* half of what the kernel grants a user for each CPU */
#define SWITCH_LISTINGS 8

enum phase { PHASE_OPENING, PHASE_OPEN, PHASE_CLOSING };

struct os_switches {
    struct perf perf;
    uint32_t pid;
    struct os_switch last[MOST_CPUS];
    void (*visit)(void *user, const struct os_switch *record);
    void *user;

    /* For opening. */
    struct os_thread holder;
    uint32_t phase;
    prof_status status;
    char *advice;
};

static prof_status open_switch_buffers(struct perf *perf, char advice[OS_ADVICE_SIZE]) {
    const int error = perf_take_own_table();
    char unused[OS_ADVICE_SIZE];
    prof_status status;
    if (error)
        return perf_explain(error, false, advice);
    perf->event = perf_blank_event(KERNEL_CONTEXT_SWITCH);
    if (perf_open(perf, SWITCH_BUFFER_BYTES, true, unused) == PROF_OK)
        return PROF_OK;
    status = perf_open(perf, SWITCH_BUFFER_BYTES, false, advice);
    return status == PROF_OK ? perf_attach(perf, SWITCH_LISTINGS, true, advice) : status;
}

static void holder_main(void *argument) {
    struct os_switches *switches = argument;
    switches->status = open_switch_buffers(&switches->perf, switches->advice);
    STORE_ORDERED(&switches->phase, PHASE_OPEN);
    os_wake(&switches->phase);
    while (LOAD_ORDERED(&switches->phase) == PHASE_OPEN)
        os_wait(&switches->phase, PHASE_OPEN, OS_FOREVER);
    perf_close(&switches->perf);
}

INTERNAL prof_status os_switches_open(struct os_switches **opened, bool take_over,
                                      char advice[OS_ADVICE_SIZE]) {
    struct os_switches *switches = os_map(sizeof *switches);
    prof_status status;
    (void)take_over;
    if (!switches)
        return PROF_ERR_NO_MEMORY;
    switches->pid = os_process_id();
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

/* The last switch of a thread that has been reaped has -1 for its id. A thread with two events has
 * each switch twice. */
static void take_switch(void *user, const struct cpu_buffer *cpu) {
    struct os_switches *switches = user;
    const struct kernel_header header = cpu->header;
    struct os_switch record = {
        .ns = cpu->id.time, .tid = cpu->id.tid, .cpu = (uint32_t)(cpu - switches->perf.cpus)};
    struct os_switch *last = &switches->last[record.cpu];
    uint32_t other[2];
    if (header.misc & KERNEL_SWITCH_OUT)
        record.kind =
            header.misc & KERNEL_SWITCH_OUT_PREEMPT ? OS_SWITCH_PREEMPTED : OS_SWITCH_BLOCKED;
    if (header.type == KERNEL_RECORD_SWITCH_CPU_WIDE) {
        perf_copy(&switches->perf, cpu, sizeof header, other, sizeof other);
        record.has_other = true;
        record.other_pid = other[0];
        record.other_tid = other[1];
    }
    if (header.type == KERNEL_RECORD_LOST) {
        record.kind = OS_SWITCHES_LOST;
        perf_copy(&switches->perf, cpu, KERNEL_LOST_COUNT_OFFSET, &record.lost, sizeof record.lost);
    } else if ((header.type != KERNEL_RECORD_SWITCH && !record.has_other) ||
               cpu->id.pid != switches->pid || record.tid == UINT32_MAX ||
               (record.tid == last->tid && record.kind == last->kind)) {
        return;
    }
    *last = record;
    switches->visit(switches->user, &record);
}

INTERNAL struct os_switches_taken
os_switches_take(struct os_switches *switches, uint64_t now_ns, bool hurry,
                 void (*visit)(void *user, const struct os_switch *record), void *user) {
    (void)hurry;
    switches->visit = visit;
    switches->user = user;
    return (struct os_switches_taken){
        .until_ns = now_ns, .is_busy = perf_take(&switches->perf, now_ns, take_switch, switches)};
}
