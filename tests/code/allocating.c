/* A program that links prof::malloc. Each of its sizes is one that nothing else would ask for. */
#include <prof/prof.h>

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static void *volatile kept[8];

static __attribute__((noinline)) void leak(void) {
    PROF_BLOCK("leaks");
    kept[0] = malloc(1000003);
    __asm__ __volatile__("");
}

static int whole_family(void) {
    PROF_BLOCK("family");
    void *(*volatile take)(size_t) = malloc; /* or clang would assume that errno stays 0 */
    void *aligned = NULL;
    int failed = posix_memalign(&aligned, 64, 1);
    kept[1] = calloc(2, 5);
    kept[2] = aligned_alloc(4, 100);
    kept[3] = memalign(64, 1000);
    kept[4] = valloc(10000);
    kept[5] = realloc(NULL, 100000);
    kept[5] = reallocarray(kept[5], 2, 500000);
    kept[6] = strdup("text");
    errno = 0;
    kept[7] = take(SIZE_MAX / 2);
    failed |= kept[7] || errno != ENOMEM;
    kept[7] = aligned;
    for (int i = 1; i < 8; i++)
        free(kept[i]);
    return failed;
}

/* Each frees what the other has allocated. */
static void *swap_memory(void *unused) {
    static void *shared;
    PROF_BLOCK("swaps");
    for (int i = 0; i < 20000; i++)
        free(__atomic_exchange_n(&shared, i < 19999 ? malloc(77) : NULL, __ATOMIC_ACQ_REL));
    return unused;
}

int main(void) {
    pthread_t threads[2];
    leak();
    for (int i = 0; i < 2; i++)
        if (pthread_create(&threads[i], NULL, swap_memory, NULL))
            return 1;
    return whole_family() || pthread_join(threads[0], NULL) || pthread_join(threads[1], NULL) ||
           prof_dump("dump.prof");
}
