/* Linux: futexes, and the ids and names of threads. */
#include "../posix/posix.h"

#include <errno.h>
#include <limits.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From linux/futex.h, which a musl toolchain may lack. */
#define FUTEX_OP_WAIT_PRIVATE 128
#define FUTEX_OP_WAKE_PRIVATE 129

INTERNAL void os_wait(uint32_t *word, uint32_t expected, uint64_t timeout_ns) {
    const int saved = errno;
    /* SYS_futex takes two longs, whatever the size of libc's time_t. */
    const long timeout[2] = {(long)min_u64(timeout_ns / SECOND, INT_MAX),
                             (long)(timeout_ns % SECOND)};
    (void)syscall(SYS_futex, word, FUTEX_OP_WAIT_PRIVATE, expected,
                  timeout_ns == OS_FOREVER ? NULL : timeout, NULL, 0);
    errno = saved;
}

INTERNAL void os_wake(uint32_t *word) {
    const int saved = errno;
    (void)syscall(SYS_futex, word, FUTEX_OP_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
    errno = saved;
}

INTERNAL uint32_t os_thread_id(void) {
    return (uint32_t)syscall(SYS_gettid);
}

INTERNAL void os_thread_name(char *name, size_t size) {
    const int saved = errno;
    char kernel_name[17] = "";
    size_t length;
    (void)prctl(PR_GET_NAME, kernel_name, 0, 0, 0);
    length = (size_t)min_u64(strlen(kernel_name), size - 1);
    memcpy(name, kernel_name, length);
    name[length] = '\0';
    errno = saved;
}

INTERNAL void posix_name_own_thread(const char *name) {
    (void)prctl(PR_SET_NAME, name, 0, 0, 0);
}
