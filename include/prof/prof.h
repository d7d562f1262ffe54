/* libprof's recorder: the macros that mark up a program, and the calls that control the recording.
 * C11 and C++11. Every macro may be used on any thread at any time, started or not.
 *
 * With -DPROF_DISABLE the macros check their arguments without evaluating them, the calls are
 * inline stubs that succeed and find nothing, and the program needs no library. */
#ifndef PROF_PROF_H
#define PROF_PROF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "status.h"

/* ---- Blocks. `name` is a string literal. ---- */

/* A block from here to the end of the scope. It is a declaration. */
#define PROF_BLOCK(name) PROF_IMPL_BLOCK(PROF_IMPL_LITERAL(name))

/* PROF_BLOCK, named after the function. */
#define PROF_FUNCTION() PROF_IMPL_BLOCK(__func__)

/* PROF_BLOCK with a name made at run time. The text is copied, and looked up on every call. */
#define PROF_BLOCK_NAMED(text) PROF_IMPL_BLOCK_NAMED(text)

/* PROF_END ends the innermost PROF_BEGIN. PROF_NEXT ends it and begins another at that instant. */
#define PROF_BEGIN(name) PROF_IMPL_EVENT(PROF_IMPL_BEGIN, PROF_IMPL_LITERAL(name))
#define PROF_NEXT(name) PROF_IMPL_EVENT(PROF_IMPL_NEXT, PROF_IMPL_LITERAL(name))
#define PROF_END() PROF_IMPL_END_INNERMOST()

/* Declares `prof_handle handle` and begins a block. PROF_END_HANDLE ends exactly that block, on
 * the same thread, and may stand on several return paths. Handles nest like other blocks. Needs no
 * compiler extension. */
#define PROF_BEGIN_HANDLE(handle, name) PROF_IMPL_BEGIN_HANDLE(handle, PROF_IMPL_LITERAL(name))
#define PROF_END_HANDLE(handle) PROF_IMPL_END_HANDLE(handle)

typedef struct prof_handle {
    uint64_t opaque;
} prof_handle;

/* ---- Other events ---- */

/* Ends one frame and begins the next, for the whole process. */
#define PROF_FRAME() PROF_IMPL_FRAME()

/* A value of any integer or floating type, kept as int64, uint64 or double. It is evaluated once,
 * whether or not the recording runs. */
#define PROF_COUNTER(name, ...) PROF_IMPL_COUNTER(PROF_IMPL_LITERAL(name), (__VA_ARGS__))

/* An instant. */
#define PROF_MARK(name) PROF_IMPL_EVENT(PROF_IMPL_MARK, PROF_IMPL_LITERAL(name))

/* ---- Configuration ---- */

typedef enum prof_overflow {
    PROF_OVERFLOW_DEFAULT,
    PROF_OVERFLOW_DROP, /* a full ring drops events and counts them */
    PROF_OVERFLOW_WAIT  /* a full ring makes its thread wait */
} prof_overflow;

typedef enum prof_clock {
    PROF_CLOCK_DEFAULT,
    PROF_CLOCK_AUTO,     /* the CPU's counter where it can be trusted */
    PROF_CLOCK_MONOTONIC /* the system's monotonic clock */
} prof_clock;

typedef enum prof_log_level {
    PROF_LOG_DEFAULT,
    PROF_LOG_OFF,
    PROF_LOG_ERROR,
    PROF_LOG_WARN,
    PROF_LOG_INFO
} prof_log_level;

/* For a uint64_t field whose default is not zero: none. */
#define PROF_OFF UINT64_MAX

/* Zero means the default. The PROF_* variable named beside a field overrides it. */
typedef struct prof_config {
    size_t size;              /* sizeof(prof_config) */
    const char *output;       /* PROF_OUTPUT: stream the whole run to this file; %p is the pid */
    uint64_t history_bytes;   /* PROF_HISTORY: the recent past that prof_dump writes; 64 MiB */
    uint64_t ring_bytes;      /* PROF_RING: a thread's ring; 4 MiB */
    uint64_t ring_pool_bytes; /* PROF_RING_POOL: all rings together; 64 MiB */
    uint64_t interval_ns;     /* PROF_INTERVAL: the collector's longest sleep; 100 ms */
    prof_overflow overflow;   /* PROF_OVERFLOW: drop */
    prof_clock clock;         /* PROF_CLOCK: auto */
    prof_log_level log_level; /* PROF_LOG: warn */
    bool ignore_environment;  /* read no PROF_* variable */

    /* Hooks stay valid until prof_stop returns. No macro ever calls one. Like callbacks, they must
     * return: no exception or longjmp may leave them. */
    void *user; /* passed to each hook */
    /* Both or neither. Called within prof_start, prof_dump and prof_stop, on the caller's thread.
     * Memory is aligned as by malloc; NULL is a failure. */
    void *(*allocate)(void *user, size_t size);
    void (*release)(void *user, void *memory, size_t size);
    /* Takes the place of stderr. May be called on one of the library's threads. */
    void (*log)(void *user, prof_log_level level, const char *message);
    /* Told of each automatic dump once its file is whole, on one of the library's threads. `reason`
     * is "hitch", "watchdog", "signal", or what prof_trigger was given. */
    void (*dumped)(void *user, const char *path, const char *reason);

    uint64_t hitch_ns;       /* PROF_HITCH: dump around a frame longer than this; off */
    uint64_t watchdog_ns;    /* PROF_WATCHDOG: dump when no frame has ended for this long; off */
    const char *dump_dir;    /* PROF_DUMP_DIR: where automatic dumps go; "." */
    uint64_t dump_before_ns; /* PROF_DUMP_BEFORE: how much they hold before the trigger; 5 s */
    uint64_t dump_after_ns;  /* PROF_DUMP_AFTER: and after it; 1 s */
    uint64_t
        dump_cooldown_ns; /* PROF_DUMP_COOLDOWN: triggers are skipped this long after one; 5 s */
    uint64_t dump_limit;  /* PROF_DUMP_LIMIT: the most files that triggers write; 10 */
    int dump_signal;      /* PROF_DUMP_SIGNAL: dumps the whole history; none */
    int pause_signal;     /* PROF_PAUSE_SIGNAL: none */
    int resume_signal;    /* PROF_RESUME_SIGNAL: may be the pause signal too; none */
    bool start_paused;    /* PROF_PAUSED */

    bool blackbox; /* PROF_BLACKBOX=1: keep the recording where it outlives the process */
    const char *blackbox_dir; /* PROF_BLACKBOX=dir: the same, in this folder */
    uint64_t blackbox_keep;   /* PROF_BLACKBOX_KEEP: how many of the program's old boxes stay; 2 */
} prof_config;

/* Takes the next `size` bytes of a capture. Returning false gives up the dump. */
typedef bool (*prof_write_fn)(void *user, const void *data, size_t size);

/* Takes one open block. The texts last for the process. */
typedef void (*prof_block_fn)(void *user, const char *name, const char *file, uint32_t line);

/* ---- Control. Any thread may call these. What a status cannot say is in the log. ---- */

#ifdef __cplusplus
extern "C" {
#endif
#ifndef PROF_DISABLE

/* Starts recording. `config` may be NULL, and is copied. If the environment has started the
 * recording, the first call adopts it. */
PROF_API prof_status prof_start(const prof_config *config);

/* Completes the output file and frees the memory. Runs by itself at exit. After PROF_ERR_IO the
 * recording has stopped, but the output file is incomplete. */
PROF_API prof_status prof_stop(void);

/* For all threads. Blocks that are open at a pause are cut. These calls do not nest. */
PROF_API prof_status prof_pause(void);
PROF_API prof_status prof_resume(void);

/* Writes the history, with every event recorded before the call, while recording goes on. The
 * file appears under `path` only once it is whole. */
PROF_API prof_status prof_dump(const char *path);

/* prof_dump to a callback, which runs on the calling thread. */
PROF_API prof_status prof_dump_to(prof_write_fn write, void *user);

/* Asks for an automatic dump around this moment, and returns at once. `reason` is copied, up to 127
 * bytes. PROF_ERR_SKIPPED if one is pending, in the cooldown, or past the limit. Signal-safe. */
PROF_API prof_status prof_trigger(const char *reason);

/* No hitch or watchdog fires between these two, as for a loading screen, nor for the frame in which
 * the suspension ends. They nest, and work before the start too. */
PROF_API prof_status prof_suspend_hitches(void);
PROF_API prof_status prof_resume_hitches(void);

/* Calls `visit` for each block that the calling thread is in, outermost first. Signal-safe: it is
 * for a crash handler. */
PROF_API prof_status prof_open_blocks(prof_block_fn visit, void *user);

/* Gives the path of the newest black box that an earlier run of this program left behind, or
 * PROF_ERR_NOT_FOUND. A NULL `folder` is the running recording's, or else that of PROF_BLACKBOX or
 * the default. */
PROF_API prof_status prof_blackbox_find(const char *folder, char *path, size_t size);

/* Makes a capture of a box, and leaves the box as it is. No recording need be running. */
PROF_API prof_status prof_blackbox_recover(const char *box, const char *path);
PROF_API prof_status prof_blackbox_recover_to(const char *box, prof_write_fn write, void *user);

/* Names the calling thread, also before the start. A name over 127 bytes is cut there, and the
 * call returns PROF_ERR_INVALID. */
PROF_API prof_status prof_thread_name(const char *name);

/* A static English phrase; never NULL. */
PROF_API const char *prof_status_text(prof_status status);

#endif
#ifdef __cplusplus
}
#endif

#ifdef PROF_DISABLE
#    include "impl_disabled.h"
#else
#    include "impl_macros.h"
#endif

/* Only a literal can stand on both sides of "". The compiler's notes on the error show the inner
 * macro's name. */
#define PROF_IMPL_LITERAL(name) PROF_needs_a_string_literal_here_or_use_PROF_BLOCK_NAMED(name)
#define PROF_needs_a_string_literal_here_or_use_PROF_BLOCK_NAMED(name) \
    (sizeof(name "") ? "" name : "?")

#endif
