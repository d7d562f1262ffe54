/* musl declares the ucontext functions, and does not have them. These do what the job system needs:
 * a context is a stack pointer, with the registers that a call must keep pushed below it. */
#include <stdint.h>
#include <ucontext.h>

void swarm_swap_stacks(void **from, void *to);
__asm__(".text\n"
        ".hidden swarm_swap_stacks\n"
        ".globl swarm_swap_stacks\n"
        "swarm_swap_stacks:\n"
        "push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx\n"
        "ret");

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int getcontext(ucontext_t *context) {
    (void)context;
    return 0;
}

void makecontext(ucontext_t *context, void (*run)(void), int count, ...) {
    char *top = (char *)context->uc_stack.ss_sp + context->uc_stack.ss_size;
    uintptr_t *words = (uintptr_t *)(void *)(top - (uintptr_t)top % 16) - 8;
    (void)count;
    words[6] = (uintptr_t)run;
    context->uc_stack.ss_sp = words;
}

int swapcontext(ucontext_t *from, const ucontext_t *to) {
    swarm_swap_stacks(&from->uc_stack.ss_sp, to->uc_stack.ss_sp);
    return 0;
}

int setcontext(const ucontext_t *to) {
    return swapcontext(&(ucontext_t){0}, to);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
