/* What every source file needs: linkage, atomics and a little arithmetic. */
#ifndef PROF_BASE_BASE_H
#define PROF_BASE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The libraries are each compiled as one file, in which these functions are static, so that no
 * unprefixed symbol reaches a program. The tests and the command compile the files one by one. */
#ifdef PROF_ONE_FILE
#    define INTERNAL static __attribute__((unused))
#else
#    define INTERNAL
#endif

#define HOT_INLINE static inline __attribute__((always_inline))
#define NO_INLINE __attribute__((noinline))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* On plain integers, because the public header shares some of them with C++. */
#define LOAD_RELAXED(place) __atomic_load_n(place, __ATOMIC_RELAXED)
#define LOAD_ACQUIRE(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define LOAD_ORDERED(place) __atomic_load_n(place, __ATOMIC_SEQ_CST)
#define STORE_RELAXED(place, value) __atomic_store_n(place, value, __ATOMIC_RELAXED)
#define STORE_RELEASE(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
#define STORE_ORDERED(place, value) __atomic_store_n(place, value, __ATOMIC_SEQ_CST)
/* Read-modify-writes are all off the fast path, and so all sequentially consistent. */
#define FETCH_ADD(place, value) __atomic_fetch_add(place, value, __ATOMIC_SEQ_CST)
#define FETCH_SUB(place, value) __atomic_fetch_sub(place, value, __ATOMIC_SEQ_CST)
#define FETCH_AND(place, value) __atomic_fetch_and(place, value, __ATOMIC_SEQ_CST)
#define EXCHANGE(place, value) __atomic_exchange_n(place, value, __ATOMIC_SEQ_CST)
#define COMPARE_EXCHANGE(place, expected, value) \
    __atomic_compare_exchange_n(place, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)
/* Orders this thread's accesses as its own signal handlers see them. */
#define SIGNAL_FENCE() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* Keeps plain reads of another process's memory ahead of the loads after it. gcc's thread sanitizer
 * refuses fences, and does not look across processes. */
#ifdef __SANITIZE_THREAD__
#    define LOAD_FENCE() SIGNAL_FENCE()
#else
#    define LOAD_FENCE() __atomic_thread_fence(__ATOMIC_ACQUIRE)
#endif

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)
#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

static inline uint64_t min_u64(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

/* a - b, or 0 if that would be negative. */
static inline uint64_t minus_u64(uint64_t a, uint64_t b) {
    return a > b ? a - b : 0;
}

static inline uint64_t round_up(uint64_t value, uint64_t step) {
    return (value + step - 1) / step * step;
}

static inline uint64_t bits_of(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* The position of the highest set bit; `value` is not 0. */
static inline unsigned log2_floor(uint64_t value) {
    return 63U - (unsigned)__builtin_clzll(value);
}

/* Spreads every bit of a key over the high bits. */
static inline uint64_t hash_u64(uint64_t key) {
    return (key ^ (key >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
}

static inline uint64_t hash_bytes(const void *data, size_t size) {
    const uint8_t *bytes = data;
    uint64_t hash = size;
    uint64_t word;
    for (; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = hash_u64(hash + word);
    }
    for (word = 0; size; size--)
        word = word << 8 | *bytes++;
    return hash_u64(hash + word);
}

#endif
