/* POSIX: mappings. */
#include "posix.h"

#include <errno.h>
#include <sys/mman.h>

INTERNAL void *os_map(size_t size) {
    const int saved = errno;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED)
        posix_advise_sparse(memory, size);
    errno = saved;
    return memory == MAP_FAILED ? NULL : memory;
}

INTERNAL void os_unmap(void *memory, size_t size) {
    const int saved = errno;
    if (memory && size)
        (void)munmap(memory, size);
    errno = saved;
}
