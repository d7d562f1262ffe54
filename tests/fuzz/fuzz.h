/* What the fuzzers share. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "../../src/base/base.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int prof_main(int count, char **words);

static inline void must(bool holds) {
    if (!holds)
        abort();
}

/* A file in memory. All zero is one that is yet to be made. */
struct scratch {
    int file;
    char path[32];
};

static inline char *scratch_fill(struct scratch *scratch, const void *data, size_t size) {
    if (!scratch->file)
        (void)snprintf(scratch->path, sizeof scratch->path, "/proc/self/fd/%d",
                       scratch->file = memfd_create("fuzz", 0));
    must(pwrite(scratch->file, data, size, 0) == (ssize_t)size &&
         ftruncate(scratch->file, (off_t)size) == 0);
    return scratch->path;
}

#endif
