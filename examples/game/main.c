/* A game without a window: four arenas are simulated and drawn on worker threads, as fast as they
 * go, and the run is dumped at the end. It has two kinds of hitch, for prof to find. */
#include "jobs.h"
#include "render.h"

#include <prof/prof.h>
#include <stdio.h>
#include <time.h>

#define ARENAS 4
#define FRAMES 600

struct game {
    struct jobs jobs;
    struct arena arenas[ARENAS];
    struct picture pictures[ARENAS];
};

static void update_job(void *data, int item) {
    struct game *game = data;
    arena_update(&game->arenas[item], 1.0 / 60);
}

static void render_job(void *data, int item) {
    struct game *game = data;
    render_arena(&game->pictures[item], &game->arenas[item]);
}

/* Stands in for a write to a slow disk. */
static void autosave(void) {
    PROF_FUNCTION();
    PROF_ARG_TEXT("file", "slot1.sav");
    nanosleep(&(struct timespec){.tv_nsec = 14000000}, NULL);
}

static void play_frame(struct game *game, int frame) {
    int balls = 0;
    int hits = 0;
    if (frame % 150 == 130) {
        PROF_MARK("alarm");
        game->arenas[frame % ARENAS].has_alarm = true;
    }
    if (frame == 350)
        autosave();
    {
        PROF_BLOCK("update");
        jobs_run(&game->jobs, update_job, game, ARENAS);
    }
    {
        PROF_BLOCK("render");
        jobs_run(&game->jobs, render_job, game, ARENAS);
    }
    for (int i = 0; i < ARENAS; i++) {
        balls += game->arenas[i].ball_count;
        hits += game->arenas[i].hits;
    }
    PROF_COUNTER("balls", balls);
    PROF_COUNTER("hits", hits);
    PROF_COUNTER("brightness", game->pictures[0].brightness);
}

int main(int argc, char **argv) {
    static struct game game;
    const char *path = argc > 1 ? argv[1] : "game.prof";
    prof_status status =
        prof_start(&(prof_config){.size = sizeof(prof_config), .switches = PROF_SWITCHES_ON});
    prof_thread_name("main");
    if (!jobs_start(&game.jobs)) {
        (void)fputs("game: cannot start the workers\n", stderr);
        return 1;
    }
    for (int i = 0; i < ARENAS; i++)
        arena_create(&game.arenas[i], (uint32_t)i + 1);

    for (int frame = 0; frame < FRAMES; frame++) {
        PROF_FRAME();
        play_frame(&game, frame);
    }
    PROF_FRAME();

    if (status == PROF_OK)
        status = prof_dump(path);
    if (status != PROF_OK)
        (void)fprintf(stderr, "game: no capture: %s\n", prof_status_text(status));
    jobs_stop(&game.jobs);
    for (int i = 0; i < ARENAS; i++)
        arena_destroy(&game.arenas[i]);
    prof_stop();
    return status != PROF_OK;
}
