/* Linux: threads, and waiting on futexes. */
#include "../os.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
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

enum { LOCK_FREE, LOCK_HELD, LOCK_AWAITED };

INTERNAL void os_lock(struct os_lock *lock) {
    uint32_t expected = LOCK_FREE;
    if (COMPARE_EXCHANGE(&lock->word, &expected, LOCK_HELD))
        return;
    while (EXCHANGE(&lock->word, LOCK_AWAITED) != LOCK_FREE)
        os_wait(&lock->word, LOCK_AWAITED, OS_FOREVER);
}

INTERNAL void os_unlock(struct os_lock *lock) {
    if (EXCHANGE(&lock->word, LOCK_FREE) == LOCK_AWAITED)
        os_wake(&lock->word);
}

static void *thread_main(void *argument) {
    const struct os_thread *thread = argument;
    (void)prctl(PR_SET_NAME, thread->name, 0, 0, 0);
    thread->run(thread->argument);
    return NULL;
}

INTERNAL int os_thread_start(struct os_thread *thread) {
    sigset_t all;
    sigset_t before;
    pthread_t handle;
    int error;
    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_SETMASK, &all, &before);
    error = pthread_create(&handle, NULL, thread_main, thread);
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error)
        thread->handle = (uintptr_t)handle;
    return error;
}

INTERNAL void os_thread_join(struct os_thread *thread) {
    (void)pthread_join((pthread_t)thread->handle, NULL);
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

INTERNAL int os_cancel_hold(void) {
    int held = PTHREAD_CANCEL_ENABLE;
    (void)pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &held);
    return held;
}

INTERNAL void os_cancel_restore(int held) {
    (void)pthread_setcancelstate(held, NULL);
}

INTERNAL int os_exit_watch_open(struct os_exit_watch *watch, void (*on_exit)(void *)) {
    pthread_key_t key;
    const int error = pthread_key_create(&key, on_exit);
    if (!error) {
        watch->key = key;
        STORE_RELEASE(&watch->open, true); /* Pairs with the acquire in os_exit_watch_arm. */
    }
    return error;
}

INTERNAL void os_exit_watch_close(struct os_exit_watch *watch) {
    if (EXCHANGE(&watch->open, false))
        (void)pthread_key_delete((pthread_key_t)watch->key);
}

/* glibc allocates in pthread_setspecific only for keys past the first 32. */
INTERNAL bool os_exit_watch_arm(const struct os_exit_watch *watch) {
    const int saved = errno;
    const bool armed =
        LOAD_ACQUIRE(&watch->open) && pthread_setspecific((pthread_key_t)watch->key, watch) == 0;
    errno = saved;
    return armed;
}
