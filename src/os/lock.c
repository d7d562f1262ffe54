/* A lock for every system, on os_wait. */
#include "os.h"

enum { LOCK_FREE, LOCK_HELD, LOCK_AWAITED };

INTERNAL void os_lock(struct os_lock *lock) {
    uint32_t expected = LOCK_FREE;
    if (COMPARE_EXCHANGE(&lock->word, &expected, LOCK_HELD))
        return;
    while (EXCHANGE(&lock->word, LOCK_AWAITED) != LOCK_FREE)
        os_wait(&lock->word, LOCK_AWAITED, OS_FOREVER);
}

INTERNAL void os_unlock(struct os_lock *lock) {
    if (EXCHANGE(&lock->word, LOCK_FREE) == LOCK_AWAITED)
        os_wake(&lock->word);
}
