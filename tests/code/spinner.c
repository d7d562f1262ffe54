/* A plug-in. Two builds differ only in a function's name, so one takes the other's place when they
 * are loaded in turn. */
#ifndef SPINNER
#    define SPINNER spin_left
#endif

void run(unsigned turns, void (*then)(void));
void SPINNER(unsigned turns, void (*then)(void));

__attribute__((noinline)) void SPINNER(unsigned turns, void (*then)(void)) {
    for (volatile unsigned i = 0; i < turns; i = i + 1) {
    }
    if (then)
        then();
    __asm__ __volatile__("");
}

void run(unsigned turns, void (*then)(void)) {
    SPINNER(turns, then);
    __asm__ __volatile__("");
}
