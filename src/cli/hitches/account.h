/* Where the time of one frame went, or of several together, and what else happened in it. */
#ifndef PROF_CLI_HITCHES_ACCOUNT_H
#define PROF_CLI_HITCHES_ACCOUNT_H

#include "../../base/map.h"
#include "../cli.h"

/* Stands for the thread or the fiber that ends the frame, and for all other threads together. */
#define ACTOR_DRIVER (PROF_NONE - 1)
#define ACTOR_OTHERS (PROF_NONE - 2)

/* An actor's time in a path itself. Path 0 is outside any block. */
struct spent {
    uint32_t actor, path;
    uint32_t thread; /* on which it last was */
    uint64_t self_ns, preempted_ns, blocked_ns, waited_ns, calls;
    uint64_t awaited_ns; /* the part in which the driver was waiting */
    uint32_t rival;      /* the name of the process that last preempted it, or 0 */
    struct longest_wait {
        uint64_t ns;
        uint32_t name, other_thread, other_block; /* the first and the last are names, or 0 */
        bool is_lock;
    } wait;
};

enum sign_kind {
    SIGN_ARG,
    SIGN_MARK,
    SIGN_MESSAGE,
    SIGN_COUNTER,
    SIGN_ALLOCATIONS,
    SIGN_SAMPLES,
    SIGN_LOSS
};

struct sign {
    enum sign_kind kind;
    uint32_t name;
    uint32_t path; /* of an argument's block */
    uint64_t count;
    /* The sum: of an argument's values, of a counter's largest jump in each frame, or of bytes,
     * nanoseconds or events. */
    double amount;
    double jump; /* a counter's largest in this frame */
    size_t jump_frame;
    double from, value;  /* a counter's, around that jump; an argument's, in the longest block */
    uint64_t longest_ns; /* of that block */
    char *text;          /* of an argument there, or of the first message */
};

/* All zero is empty. */
struct account {
    uint64_t frames, duration_ns;
    bool has_fibers;
    ARRAY(struct spent) spent;
    ARRAY(struct sign) signs;
    struct map spent_by_key, sign_by_key; /* to the index + 1 */
};

struct spent *account_add_spent(struct account *account, uint32_t actor, uint32_t path);

static inline struct spent *account_find_spent(const struct account *account, uint32_t actor,
                                               uint32_t path) {
    const uint32_t found = map_get(&account->spent_by_key, (uint64_t)actor << 32 | path);
    return found ? &account->spent.items[found - 1] : NULL;
}

/* These add it if it is not there, which may move the others. */
static inline struct spent *account_spent(struct account *account, uint32_t actor, uint32_t path) {
    struct spent *found = account_find_spent(account, actor, path);
    return found ? found : account_add_spent(account, actor, path);
}
struct sign *account_sign(struct account *account, enum sign_kind kind, uint32_t name,
                          uint32_t path);

/* The one that is like this, or NULL. */
const struct sign *account_find_sign(const struct account *account, const struct sign *like);
/* Leaves it empty. */
void account_free(struct account *account);

#endif
