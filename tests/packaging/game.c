/* A user's program: records 1,000 blocks into game.prof. As a module, it does so in play(). */
#include <prof/prof.h>

int play(void);

static __attribute__((noinline)) void step(void) {
    PROF_BLOCK("block");
}

int play(void) {
    if (prof_start(NULL) != PROF_OK)
        return 1;
    for (int i = 0; i < 1000; i++)
        step();
    return prof_dump("game.prof") != PROF_OK;
}

int main(void) {
    return play();
}
