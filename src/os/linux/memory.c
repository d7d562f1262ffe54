/* Linux: mappings. */
#include "../os.h"

#include <errno.h>
#include <sys/mman.h>

/* Linux 4.14 and 5.14; older headers lack the names, and older kernels refuse the calls. */
#define ADVICE_WIPE_ON_FORK 18
#define ADVICE_POPULATE_WRITE 23

INTERNAL void *os_map(size_t size) {
    const int saved = errno;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    /* A huge page would make the first touch of a sparse table cost 2 MiB. */
    if (memory != MAP_FAILED)
        (void)madvise(memory, size, MADV_NOHUGEPAGE);
    errno = saved;
    return memory == MAP_FAILED ? NULL : memory;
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

INTERNAL void os_hide_from_forks(void *memory, size_t size) {
    (void)madvise(memory, size, ADVICE_WIPE_ON_FORK);
}
