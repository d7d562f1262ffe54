/* Names code from the files on this machine. It uses only a file whose build id is the capture's,
 * and warns of a module that has none such. */
#ifndef PROF_CLI_SYMBOLS_RESOLVER_H
#define PROF_CLI_SYMBOLS_RESOLVER_H

#include "../cli.h"

struct resolver;

/* The folders are also searched, and stay the caller's. */
struct resolver *resolver_create(const word_list *folders);
void resolver_destroy(struct resolver *resolver);
/* A prof_resolve_fn. */
uint32_t resolver_find(void *user, const prof_site *site, uint64_t offset,
                       const prof_symbol **symbols);

#endif
