/* Linux: the calling thread's stack, through libunwind. */
#include "loader.h"

#include <errno.h>
#include <stdio.h>

#if defined(__x86_64__)
#    define UNWIND_TARGET "x86_64"
#elif defined(__aarch64__)
#    define UNWIND_TARGET "aarch64"
#elif defined(__i386__)
#    define UNWIND_TARGET "x86"
#else
#    define UNWIND_TARGET "arm"
#endif

enum { STACKS_UNTRIED, STACKS_LOADING, STACKS_READY, STACKS_MISSING };

static struct {
    uint32_t state, flushed_at;
    struct {
        int (*backtrace)(void **addresses, int most);
    } quick;
    struct {
        int (*walk)(int (*visit)(void *frame, void *user), void *user);
        void *(*address_of)(void *frame);
        void (*flush)(void *space, uintptr_t from, uintptr_t to);
        void **space;
    } careful;
    bool has_careful;
} stacks;

/* Another thread may be loading it, and may be waiting for a lock that this one has. So this does
 * not wait. */
INTERNAL prof_status os_stacks_load(char advice[OS_ADVICE_SIZE]) {
    static const char *const quick[] = {"unw_backtrace"};
    static const char *const careful[] = {"_Unwind_Backtrace", "_Unwind_GetIP",
                                          "_U" UNWIND_TARGET "_flush_cache",
                                          "_UL" UNWIND_TARGET "_local_addr_space"};
    uint32_t state = LOAD_ACQUIRE(&stacks.state);
    if (state == STACKS_UNTRIED && COMPARE_EXCHANGE(&stacks.state, &state, STACKS_LOADING)) {
        const int saved = errno;
        state = loader_find_functions("libunwind.so.8", quick, &stacks.quick, COUNT_OF(quick))
                    ? STACKS_READY
                    : STACKS_MISSING;
        stacks.has_careful =
            state == STACKS_READY &&
            loader_find_functions("libunwind.so.8", careful, &stacks.careful, COUNT_OF(careful));
        STORE_RELEASE(&stacks.state, state); /* Pairs with the acquires here. */
        errno = saved;
    }
    if (state == STACKS_MISSING && advice)
        (void)snprintf(advice, OS_ADVICE_SIZE,
                       "libunwind.so.8 cannot be loaded; install it (Debian: libunwind8)");
    return state == STACKS_MISSING ? PROF_ERR_UNSUPPORTED : PROF_OK;
}

struct stack_walk {
    void **addresses;
    size_t count, most;
};

static int keep_frame(void *frame, void *user) {
    struct stack_walk *walk = user;
    walk->addresses[walk->count++] = stacks.careful.address_of(frame);
    return walk->count == walk->most;
}

/* unw_backtrace remembers each address's frame for as long as the thread lives, and reads the stack
 * by that unchecked. */
INTERNAL size_t os_take_stack(void **addresses, size_t most, uint32_t reuses) {
    struct stack_walk walk = {addresses, 0, most};
    const int saved = errno;
    if (LOAD_ACQUIRE(&stacks.state) != STACKS_READY || !loader_enter())
        return 0;
    if (!reuses) {
        const int count = stacks.quick.backtrace(addresses, (int)most);
        walk.count = count < 0 ? 0 : (size_t)count;
    } else if (stacks.has_careful) {
        if (LOAD_ORDERED(&stacks.flushed_at) != reuses)
            stacks.careful.flush(*stacks.careful.space, 0, 0);
        STORE_ORDERED(&stacks.flushed_at, reuses);
        (void)stacks.careful.walk(keep_frame, &walk);
    }
    loader_leave();
    errno = saved;
    return walk.count;
}
