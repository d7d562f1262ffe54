/* Which code lies at which address: the loader's modules, and what the program has named. A frame
 * is stored as an offset in one of those, so a capture needs no map of addresses, however it is
 * cut. For any thread, but not for a signal handler. */
#ifndef PROF_REGION_CODE_H
#define PROF_REGION_CODE_H

#include "../os/code.h"
#include "definitions.h"

#define MOST_MODULES 2048
#define MOST_NAMED_CODE 65536

struct code_range {
    uint64_t start, end, bias;
    uint64_t since_ns,
        until_ns; /* when it is known to have been there; the second is UINT64_MAX while it is */
    uint64_t identity;
    uint32_t site;
    bool is_seen, is_announced;
};

/* Large and sparse: map it. The lists are sorted, and their ranges do not overlap. */
struct code_map {
    struct os_lock lock; /* taken after the loader's */
    uint32_t (*define)(struct site_description *site);
    struct os_loads loads;
    uint64_t looked_ns;
    uint32_t reuses; /* as for os_take_stack */
    bool wants_announcing;
    uint32_t defined;
    size_t module_count, named_count;
    char path[OS_PATH_MAX], build_id[OS_BUILD_ID_SIZE];
    struct code_range modules[MOST_MODULES], named[MOST_NAMED_CODE];
};

/* Is told of each module that has come or gone, with the map's lock held. */
struct code_listener {
    void (*announce)(void *user, uint32_t site, bool is_loaded);
    void *user;
};

/* Brings the modules up to date. Only within os_with_modules. */
INTERNAL void code_follow_modules(struct code_map *map, struct os_loads loads,
                                  struct code_listener listener);
/* Has the modules announced anew, for another recording. */
INTERNAL void code_begin_recording(struct code_map *map);
INTERNAL void code_after_fork(struct code_map *map);

/* It replaces what it overlaps. A site of 0 only ends those. False if there are too many. */
INTERNAL bool code_name(struct code_map *map, uint64_t start, uint64_t end, uint32_t site);
/* The module that is at an address now. Its site is 0 if there is none. */
INTERNAL struct code_range code_module_at(struct code_map *map, uint64_t address);

/* Turns addresses into frames, as the code lay at `ns`; UINT64_MAX is now. They are return
 * addresses, but for the first if that is exact. Returns how many to keep: a stack ends where it
 * leaves known code. */
INTERNAL size_t code_locate(struct code_map *map, uint64_t *addresses, size_t count,
                            bool first_is_exact, uint64_t ns);

#endif
