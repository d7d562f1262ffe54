/* Linux: what /proc says of processes, and a thread's CPU clock. */
#include "../posix/posix.h"
#include "../system.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void read_small_file(const char *path, char *text, size_t size) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t got = file < 0 ? 0 : read(file, text, size - 1);
    text[got > 0 ? got : 0] = '\0';
    if (file >= 0)
        (void)close(file);
}

INTERNAL uint64_t posix_resident_bytes(void) {
    char pages[128];
    const char *resident;
    read_small_file("/proc/self/statm", pages, sizeof pages);
    resident = strchr(pages, ' ');
    return resident ? strtoull(resident, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE) : OS_UNKNOWN;
}

/* As pthread_getcpuclockid makes it, which is not signal-safe. */
INTERNAL uint64_t os_thread_clock(void) {
    const uint32_t per_thread_scheduler_clock = 6;
    return ~os_thread_id() << 3 | per_thread_scheduler_clock;
}

INTERNAL void os_name_of_process(uint32_t pid, char *name, size_t size) {
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/%lu/comm", (unsigned long)pid);
    read_small_file(path, name, size);
    name[strcspn(name, "\n")] = '\0';
}
