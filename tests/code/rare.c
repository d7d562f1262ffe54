/* Records the kinds of event that the other golden captures lack. It needs PROF_SAMPLE and
 * PROF_SWITCHES. */
#include <prof/prof.h>

#include <link.h>
#include <unistd.h>

static __attribute__((noinline)) void spin(uint64_t ms) {
    for (const uint64_t until = prof_now() + ms * 1000000; prof_now() < until;)
        for (volatile int i = 0; i < 100000; i = i + 1) {
        }
}

/* The sampler waits for the loader's lock, so the kernel loses samples. */
static int spin_in_the_loader(struct dl_phdr_info *module, size_t size, void *user) {
    (void)module, (void)size, (void)user;
    spin(200);
    return 1;
}

static void end_a_hidden_block_a_turn_later(void) {
    prof_fiber fiber = {0};
    prof_category_enable("off", false);
    prof_fiber_switch(NULL, &fiber);
    {
        PROF_BLOCK("hidden", "off");
        prof_fiber_switch(&fiber, NULL);
        prof_fiber_switch(NULL, &fiber);
    }
    prof_fiber_switch(NULL, NULL);
}

int main(void) {
    static char pool[64];
    PROF_BEGIN("traced");
    PROF_STACK();
    PROF_MARK_STACK("here");
    PROF_ALLOC_STACK("pool", pool, 48);
    PROF_ALLOC("pool", pool + 48, 16);
    PROF_FREE("pool", pool);
    dl_iterate_phdr(spin_in_the_loader, NULL);
    spin(50);
    PROF_END();
    end_a_hidden_block_a_turn_later();
    prof_pause();
    prof_activity(7, 0);
    usleep(100000);
    prof_resume();
    PROF_MARK("resumed");
    usleep(100000);
    return 0;
}
