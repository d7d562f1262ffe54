/* Stands in for the clocks of src/os. */
#include "fake_time.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct fake_time now = {3000 * SECOND, 1000 * SECOND, 1700000000 * SECOND, true};

struct fake_time fake_time_now(void) {
    struct fake_time copy;
    pthread_mutex_lock(&mutex);
    copy = now;
    pthread_mutex_unlock(&mutex);
    return copy;
}

void fake_time_set(struct fake_time time) {
    pthread_mutex_lock(&mutex);
    now = time;
    pthread_mutex_unlock(&mutex);
}

void fake_time_pass(uint64_t ns) {
    struct fake_time time = fake_time_now();
    time.ticks += 3 * ns;
    time.monotonic_ns += ns;
    time.wall_ns += ns;
    fake_time_set(time);
}

#define FAKE(type, function, field)                          \
    type fake_##function(void) __asm__("__wrap_" #function); \
    type fake_##function(void) {                             \
        return fake_time_now().field;                        \
    }

FAKE(uint64_t, os_counter, ticks)
FAKE(uint64_t, os_monotonic_ns, monotonic_ns)
FAKE(uint64_t, os_wall_ns, wall_ns)
FAKE(bool, os_counter_is_steady, counter_is_steady)
