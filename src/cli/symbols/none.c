/* For a build without libdw. */
#include "resolver.h"

struct resolver {
    bool has_warned;
};

struct resolver *resolver_create(const word_list *folders) {
    (void)folders;
    return needed(calloc(1, sizeof(struct resolver)));
}

void resolver_destroy(struct resolver *resolver) {
    free(resolver);
}

uint32_t resolver_find(void *user, const prof_site *site, uint64_t offset,
                       const prof_symbol **symbols) {
    struct resolver *resolver = user;
    (void)site, (void)offset, (void)symbols;
    if (!resolver->has_warned)
        complain("names of functions are unavailable: this prof was built without libdw (Debian: "
                 "libdw-dev); it shows those that prof symbolize has put in");
    resolver->has_warned = true;
    return 0;
}
