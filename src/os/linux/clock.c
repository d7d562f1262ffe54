/* Linux: the CPU's counter and the system's clocks. */
#include "../os.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

static uint64_t read_clock(clockid_t clock) {
    struct timespec now = {0, 0};
    (void)clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

INTERNAL uint64_t os_monotonic_ns(void) {
    return read_clock(CLOCK_MONOTONIC);
}

INTERNAL uint64_t os_wall_ns(void) {
    return read_clock(CLOCK_REALTIME);
}

INTERNAL void os_time_text(char text[OS_TIME_TEXT_SIZE]) {
    const time_t now = (time_t)(os_wall_ns() / SECOND);
    struct tm parts;
    if (!gmtime_r(&now, &parts) || !strftime(text, OS_TIME_TEXT_SIZE, "%Y%m%d-%H%M%S", &parts))
        text[0] = '\0';
}

#ifdef __x86_64__
#    include <cpuid.h>

/* The kernel compares the cores' counters, and takes "tsc" off this list when they disagree. */
static bool kernel_distrusts_counter(void) {
    char list[256] = " ";
    ssize_t size;
    const int file = open("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                          O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    size = read(file, list + 1, sizeof list - 2);
    (void)close(file);
    return size > 0 && !strstr(list, " tsc ");
}

INTERNAL bool os_counter_is_steady(void) {
    const unsigned invariant_tsc = 1U << 8;
    unsigned unused[3];
    unsigned power_flags = 0;
    return __get_cpuid(0x80000007, &unused[0], &unused[1], &unused[2], &power_flags) &&
           (power_flags & invariant_tsc) && !kernel_distrusts_counter();
}

INTERNAL uint64_t os_counter(void) {
    return __builtin_ia32_rdtsc();
}

INTERNAL void os_counter_fence(void) {
    __builtin_ia32_lfence();
}

#else

INTERNAL bool os_counter_is_steady(void) {
    return false;
}

INTERNAL uint64_t os_counter(void) {
    return os_monotonic_ns();
}

INTERNAL void os_counter_fence(void) {}

#endif
