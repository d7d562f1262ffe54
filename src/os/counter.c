/* The CPU's counter, for every system. */
#include "os.h"

#if defined(__x86_64__) || defined(__i386__) || defined(_M_X64)
#    ifdef BASE_MSVC
#        include <intrin.h>
#    else
#        include <cpuid.h>
#    endif

static unsigned power_flags(void) {
#    ifdef BASE_MSVC
    int words[4];
    __cpuid(words, INT32_MIN + 7);
    return (unsigned)words[3];
#    else
    unsigned words[4];
    return __get_cpuid(0x80000007, &words[0], &words[1], &words[2], &words[3]) ? words[3] : 0;
#    endif
}

INTERNAL bool os_counter_is_steady(void) {
    const unsigned invariant_tsc = 1U << 8;
    return power_flags() & invariant_tsc && !os_distrusts_tsc();
}

INTERNAL uint64_t os_counter(void) {
#    ifdef BASE_MSVC
    return __rdtsc();
#    else
    return __builtin_ia32_rdtsc();
#    endif
}

/* Every processor with an invariant counter has the instruction. */
INTERNAL void os_counter_fence(void) {
#    ifdef BASE_MSVC
    _mm_lfence();
#    else
    __asm__ __volatile__("lfence" ::: "memory");
#    endif
}

#elif defined(__aarch64__)

/* The architecture requires one rate, on all cores. */
INTERNAL bool os_counter_is_steady(void) {
    return true;
}

INTERNAL uint64_t os_counter(void) {
    uint64_t ticks;
    __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

INTERNAL void os_counter_fence(void) {
    __asm__ __volatile__("isb" ::: "memory");
}

#else

INTERNAL bool os_counter_is_steady(void) {
    return false;
}

INTERNAL uint64_t os_counter(void) {
    return os_monotonic_ns();
}

INTERNAL void os_counter_fence(void) {}

#endif
