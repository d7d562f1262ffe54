/* Lets one thread sleep until another has changed something. Take a ticket, check the condition,
 * then wait with the ticket: a raise in between ends the wait at once. Raising is signal-safe. */
#ifndef PROF_OS_BEACON_H
#define PROF_OS_BEACON_H

#include "os.h"

struct beacon {
    uint32_t raises;
    uint32_t sleepers;
};

static inline uint32_t beacon_ticket(const struct beacon *beacon) {
    return LOAD_ORDERED(&beacon->raises);
}

static inline void beacon_wait(struct beacon *beacon, uint32_t ticket, uint64_t timeout_ns) {
    FETCH_ADD(&beacon->sleepers, 1);
    os_wait(&beacon->raises, ticket, timeout_ns);
    FETCH_SUB(&beacon->sleepers, 1);
}

static inline void beacon_raise(struct beacon *beacon) {
    FETCH_ADD(&beacon->raises, 1);
    if (LOAD_ORDERED(&beacon->sleepers))
        os_wake(&beacon->raises);
}

#endif
