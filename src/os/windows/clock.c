/* Windows: the system's clocks. */
#include "windows.h"

#include <stdio.h>

/* From 1601 to 1970. */
#define EPOCH_SECONDS UINT64_C(11644473600)

INTERNAL uint64_t windows_performance_ns(uint64_t count) {
    LARGE_INTEGER frequency;
    uint64_t rate;
    (void)QueryPerformanceFrequency(&frequency);
    rate = (uint64_t)frequency.QuadPart;
    return count / rate * SECOND + count % rate * SECOND / rate;
}

INTERNAL uint64_t os_monotonic_ns(void) {
    LARGE_INTEGER count;
    (void)QueryPerformanceCounter(&count);
    return windows_performance_ns((uint64_t)count.QuadPart);
}

INTERNAL uint64_t os_wall_ns(void) {
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return filetime_ns(now) - EPOCH_SECONDS * SECOND;
}

INTERNAL void os_time_text(char text[OS_TIME_TEXT_SIZE]) {
    SYSTEMTIME now;
    GetSystemTime(&now);
    (void)snprintf(text, OS_TIME_TEXT_SIZE, "%04u%02u%02u-%02u%02u%02u", now.wYear % 10000U,
                   now.wMonth % 100U, now.wDay % 100U, now.wHour % 100U, now.wMinute % 100U,
                   now.wSecond % 100U);
}

INTERNAL bool os_distrusts_tsc(void) {
    return false;
}
