/* Linux: mappings. */
#include "../os.h"

#include <errno.h>
#include <sys/mman.h>

/* Linux 5.14; older headers lack the name, and older kernels refuse the call. */
#define ADVICE_POPULATE_WRITE 23

INTERNAL void *os_map(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    /* A huge page would make the first touch of a sparse table cost 2 MiB. */
    (void)madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

INTERNAL void os_unmap(void *memory, size_t size) {
    const int saved = errno;
    if (memory && size)
        (void)munmap(memory, size);
    errno = saved;
}

INTERNAL void os_discard(void *memory, size_t size) {
    (void)madvise(memory, size, MADV_DONTNEED);
}

INTERNAL void os_populate(void *memory, size_t size) {
    (void)madvise(memory, size, ADVICE_POPULATE_WRITE);
}
