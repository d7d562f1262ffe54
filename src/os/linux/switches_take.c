/* Linux: reads the buffers of context switches, and merges them by time. */
#include "switches.h"

/* Records are made of 64-bit words, so none of those wraps. */
static void copy_words(const struct os_switches *switches, const struct cpu_buffer *cpu,
                       uint64_t from, void *to, size_t size) {
    const uint8_t *data = (const uint8_t *)cpu->page + switches->page_size;
    for (size_t done = 0; done < size; done += sizeof(uint64_t))
        memcpy((uint8_t *)to + done, data + ((from + done) & (switches->data_size - 1)),
               sizeof(uint64_t));
}

/* Takes one record. Returns whether it is of interest. */
static bool take_record_of(const struct os_switches *switches, struct cpu_buffer *cpu,
                           struct os_switch *record) {
    struct kernel_header header;
    struct kernel_sample_id id;
    uint32_t other[2];
    const uint64_t at = cpu->tail;
    copy_words(switches, cpu, at, &header, sizeof header);
    cpu->tail = header.size < sizeof header + sizeof id ? cpu->head : at + header.size;
    copy_words(switches, cpu, at + header.size - sizeof id, &id, sizeof id);
    *record =
        (struct os_switch){.ns = id.time, .tid = id.tid, .cpu = (uint32_t)(cpu - switches->cpus)};
    if (header.type == KERNEL_RECORD_LOST) {
        record->kind = OS_SWITCHES_LOST;
        copy_words(switches, cpu, at + sizeof header + sizeof(uint64_t), &record->lost,
                   sizeof record->lost);
        return true;
    }
    if (header.misc & KERNEL_SWITCH_OUT)
        record->kind =
            header.misc & KERNEL_SWITCH_OUT_PREEMPT ? OS_SWITCH_PREEMPTED : OS_SWITCH_BLOCKED;
    if (header.type == KERNEL_RECORD_SWITCH_CPU_WIDE) {
        copy_words(switches, cpu, at + sizeof header, other, sizeof other);
        record->has_other = true;
        record->other_pid = other[0];
        record->other_tid = other[1];
    }
    /* The last switch of a thread that has been reaped has -1 for its id. */
    return (header.type == KERNEL_RECORD_SWITCH || record->has_other) && id.pid == switches->pid &&
           id.tid != UINT32_MAX;
}

/* A thread that began while the others were being attached may have both inherited an event and got
 * its own. */
static bool find_next(const struct os_switches *switches, struct cpu_buffer *cpu) {
    while (!cpu->has_next && cpu->tail != cpu->head) {
        cpu->has_next = take_record_of(switches, cpu, &cpu->next) &&
                        (cpu->next.kind == OS_SWITCHES_LOST || cpu->next.tid != cpu->last.tid ||
                         cpu->next.kind != cpu->last.kind);
        if (cpu->has_next)
            cpu->last = cpu->next;
    }
    return cpu->has_next;
}

INTERNAL struct os_switches_taken
os_switches_take(struct os_switches *switches, uint64_t now_ns, bool hurry,
                 void (*visit)(void *user, const struct os_switch *record), void *user) {
    struct os_switches_taken taken = {.until_ns = now_ns};
    struct cpu_buffer **pending = switches->pending;
    size_t count = 0;
    (void)hurry;
    for (struct cpu_buffer *cpu = switches->cpus; cpu != switches->cpus + switches->cpu_count;
         cpu++) {
        cpu->head =
            cpu->page ? LOAD_ACQUIRE(&cpu->page->head) : 0; /* Pairs with the kernel's barrier. */
        taken.is_busy |= cpu->head - cpu->tail > switches->data_size / 16;
        if (find_next(switches, cpu))
            pending[count++] = cpu;
    }
    while (count) {
        size_t first = 0;
        for (size_t i = 1; i < count; i++)
            first = pending[i]->next.ns < pending[first]->next.ns ? i : first;
        if (pending[first]->next.ns > now_ns)
            break;
        visit(user, &pending[first]->next);
        pending[first]->has_next = false;
        if (!find_next(switches, pending[first]))
            pending[first] = pending[--count];
    }
    for (struct cpu_buffer *cpu = switches->cpus; cpu != switches->cpus + switches->cpu_count;
         cpu++)
        if (cpu->page)
            STORE_RELEASE(&cpu->page->tail, cpu->tail);
    return taken;
}
