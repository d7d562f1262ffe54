/* The ucontext functions that the job system uses, on Windows's own fibers. Those that finish are
 * not deleted. */
#ifndef TESTS_UCONTEXT_H
#define TESTS_UCONTEXT_H

#include <windows.h>

typedef struct {
    void *ss_sp;
    size_t ss_size;
} stack_t;

typedef struct {
    stack_t uc_stack;
    void *fiber;
    void (*run)(void);
} ucontext_t;

static void WINAPI run_context(void *context) {
    ((ucontext_t *)context)->run();
}

static inline int getcontext(ucontext_t *context) {
    (void)context;
    return 0;
}

static inline void makecontext(ucontext_t *context, void (*run)(void), int count) {
    (void)count;
    context->run = run;
    context->fiber = CreateFiberEx(4096, context->uc_stack.ss_size, 0, run_context, context);
}

static inline int setcontext(const ucontext_t *to) {
    SwitchToFiber(to->fiber);
    return 0;
}

/* Not inlined: the current fiber must be read anew after each switch. */
static __attribute__((noinline)) int swapcontext(ucontext_t *from, const ucontext_t *to) {
    if (!IsThreadAFiber())
        ConvertThreadToFiber(NULL);
    __asm__ __volatile__("movq %%gs:0x20, %0" : "=r"(from->fiber));
    return setcontext(to);
}

#endif
