/* Linux: reads the process's own memory at addresses that the loader or a stack gave. */
#ifndef PROF_OS_LINUX_PEEK_H
#define PROF_OS_LINUX_PEEK_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SMALLEST_PAGE 4096

static inline void *memory_at(uint64_t address) {
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* The kernel reads the set before it finds the first argument wrong. */
static inline bool memory_is_readable(uintptr_t address) {
    return syscall(SYS_rt_sigprocmask, ~0, address, NULL, (size_t)8) != 0 && errno == EINVAL;
}

/* The sanitizer would take the gaps between a module's constants for overflows. */
static inline __attribute__((no_sanitize("address", "thread"))) uint64_t word_at(uint64_t address) {
    return *(const volatile uint64_t *)memory_at(address);
}

#endif
