/* The porting header: all that libprof asks of a system. A port is a folder that defines these
 * functions. Those marked "signal-safe" may run inside a macro: they take no lock, use no heap and
 * leave errno alone. Functions that return an int give 0, or a code for os_error_text. */
#ifndef PROF_OS_OS_H
#define PROF_OS_OS_H

#include "../base/base.h"

/* ---- Memory. Addresses and sizes of parts are multiples of OS_PAGE_MAX. ---- */

#define OS_PAGE_MAX (64 * KIB)

/* Zeroed memory that takes no room until it is touched, or NULL. */
INTERNAL void *os_map(size_t size);
/* Unmaps all of a mapping, or its end. Signal-safe. */
INTERNAL void os_unmap(void *memory, size_t size);
/* Gives back the pages, and keeps the addresses valid. Their contents are lost. */
INTERNAL void os_discard(void *memory, size_t size);
/* Faults the pages in, if the system can, while other threads write to them. */
INTERNAL void os_populate(void *memory, size_t size);

/* ---- Waiting ---- */

#define OS_FOREVER UINT64_MAX

/* Sleeps while *word is `expected`, for at most the timeout. May return early. Signal-safe. */
INTERNAL void os_wait(uint32_t *word, uint32_t expected, uint64_t timeout_ns);
/* Wakes all who wait on the word. Signal-safe. */
INTERNAL void os_wake(uint32_t *word);

/* All zero is unlocked, so a forked child can reset it. */
struct os_lock {
    uint32_t word;
};
INTERNAL void os_lock(struct os_lock *lock);
INTERNAL void os_unlock(struct os_lock *lock);

/* ---- Threads ---- */

#define OS_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

struct os_thread {
    const char *name; /* at most 15 bytes */
    void (*run)(void *argument);
    void *argument;
    uintptr_t handle;
};

/* The thread starts with all signals blocked. `thread` stays in place until it is joined. */
INTERNAL int os_thread_start(struct os_thread *thread);
INTERNAL void os_thread_join(struct os_thread *thread);
/* The calling thread's id and the system's name for it. Signal-safe. */
INTERNAL uint32_t os_thread_id(void);
INTERNAL void os_thread_name(char *name, size_t size);

/* Holds off cancellation of the calling thread; pass the result to os_cancel_restore. */
INTERNAL int os_cancel_hold(void);
INTERNAL void os_cancel_restore(int held);

/* Calls `on_exit` on each armed thread as it exits. Arming inside the call gives another call,
 * after the thread's other destructors have had a turn. */
struct os_exit_watch {
    uintptr_t key;
    bool open;
};
INTERNAL int os_exit_watch_open(struct os_exit_watch *watch, void (*on_exit)(void *));
INTERNAL void os_exit_watch_close(struct os_exit_watch *watch);
/* Signal-safe for a watch that was opened as the program loaded. */
INTERNAL bool os_exit_watch_arm(const struct os_exit_watch *watch);

/* ---- The process ---- */

INTERNAL uint32_t os_process_id(void);
INTERNAL const char *os_program_name(void);
INTERNAL void os_host_name(char *name, size_t size);
/* "NAME=value" strings up to a NULL; none in a program that runs with raised privileges. */
INTERNAL const char *const *os_environment(void);
/* Calls `in_child` in the child of each fork. */
INTERNAL int os_on_fork(void (*in_child)(void));
INTERNAL const char *os_error_text(int error);

/* ---- Clocks. All but os_counter_is_steady are signal-safe. ---- */

/* Whether the inline fast path's counter runs at one rate, on all cores alike. */
INTERNAL bool os_counter_is_steady(void);
INTERNAL uint64_t os_counter(void);
INTERNAL uint64_t os_monotonic_ns(void);
INTERNAL uint64_t os_wall_ns(void);

/* ---- Files. No call raises a signal, and no descriptor survives an exec. ---- */

#define OS_PATH_MAX 4096
#define OS_ERROR_IN_USE (-1)  /* a recording streams to the file */
#define OS_ERROR_STALLED (-2) /* nothing was written in the time given */

struct os_file {
    int descriptor;
};

/* Opens a file or a pipe to stream to, without waiting and without emptying it. A file is claimed
 * until it is closed. */
INTERNAL int os_stream_open(struct os_file *file, const char *path);
/* Empties it, if it is a file. */
INTERNAL int os_stream_empty(struct os_file *file);
/* Writes some of the bytes, waiting at most `timeout_ns` for a pipe to take any. */
INTERNAL int os_write_some(struct os_file *file, const void *data, size_t size, uint64_t timeout_ns,
                           size_t *written);
INTERNAL int os_close(struct os_file *file);
INTERNAL void os_write_stderr(const char *text);

/* A file that takes the place of another only once it is whole. Devices and pipes are written
 * directly; a symbolic link is followed. */
struct os_draft {
    struct os_file file;
    char target[OS_PATH_MAX];
    char temporary[OS_PATH_MAX]; /* empty when written directly */
};
INTERNAL int os_draft_open(struct os_draft *draft, const char *path);
INTERNAL int os_draft_write(struct os_draft *draft, const void *data, size_t size,
                            uint64_t stall_ns);
/* Both close the draft. */
INTERNAL int os_draft_commit(struct os_draft *draft);
INTERNAL void os_draft_abandon(struct os_draft *draft);
INTERNAL bool os_same_file(const char *path, const char *other);

#endif
