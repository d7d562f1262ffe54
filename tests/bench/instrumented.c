/* The one file of the benchmark that is built with prof::functions. */
#include "bench.h"

__attribute__((noinline)) void instrumented_function(void) {
    __asm__ __volatile__("");
}
