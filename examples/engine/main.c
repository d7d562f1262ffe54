/* A small engine that uses all of libprof's vocabulary: jobs on fibers, a contended lock, assets
 * that load in the background, and the GPU.
 *
 *     engine engine.prof && prof stats engine.prof */
#include "jobs.h"
#include "render.h"

#include <prof/prof.h>

#include <pthread.h>
#include <stdio.h>

#define FRAMES 120
#define CHARACTERS 4
#define FRAMES_PER_ASSET 20

static pthread_mutex_t scene_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct fiber_mutex cache_mutex;

static void work_for(uint64_t microseconds) {
    for (const uint64_t until = prof_now() + microseconds * 1000; prof_now() < until;) {
    }
}

static void change_scene(uint64_t microseconds) {
    PROF_WAIT_LOCK("scene", &scene_mutex);
    pthread_mutex_lock(&scene_mutex);
    PROF_LOCK_ACQUIRED("scene", &scene_mutex);
    work_for(microseconds);
    prof_lock_released(&scene_mutex);
    pthread_mutex_unlock(&scene_mutex);
}

/* ---- A frame's jobs ---- */

static void blend_pose(struct fiber *self, void *unused) {
    (void)unused;
    fiber_lock(self, &cache_mutex);
    jobs_yield(self); /* with the lock, so that others wait for it */
    PROF_AT_LEVEL(2, PROF_BLOCK("sample curves", "animation"));
    work_for(60);
    fiber_unlock(&cache_mutex);
}

static void animate(struct fiber *self, void *character) {
    struct signal poses = {0};
    PROF_ARG("character", *(const int *)character);
    jobs_run("blend pose", blend_pose, NULL, &poses);
    jobs_run("blend pose", blend_pose, NULL, &poses);
    jobs_wait(self, &poses);
    PROF_BLOCK("apply pose", "animation", 0x4080d0);
    change_scene(50);
}

static void simulate(int frame) {
    static int characters[CHARACTERS] = {0, 1, 2, 3};
    struct signal animated = {0};
    PROF_BLOCK("simulate");
    PROF_ARG("step", 1.0 / 60);
    for (int i = 0; i < CHARACTERS; i++)
        jobs_run("animate", animate, &characters[i], &animated);
    {
        PROF_BLOCK("rebuild tree", "physics");
        change_scene(frame % 30 ? 400 : 3000);
        if (frame % 30 == 0)
            prof_color(0xff0000);
    }
    jobs_wait(NULL, &animated);
}

/* ---- Assets ---- */

struct asset {
    char path[32];
    uint64_t id;
};

static void load_asset(struct fiber *self, void *argument) {
    const struct asset *asset = argument;
    PROF_ARG_TEXT("path", asset->path);
    for (int piece = 0; piece < 5; piece++) {
        work_for(300);
        jobs_yield(self);
    }
    PROF_MESSAGE(PROF_LOG_INFO, asset->path);
    prof_span_end(asset->id);
}

/* The job inherits the activity, whose parent is the level's. */
static void request_asset(struct asset *asset, int number, struct signal *loaded) {
    const uint64_t level = prof_current_activity();
    (void)snprintf(asset->path, sizeof asset->path, "textures/%d.png", number);
    asset->id = prof_new_id();
    prof_activity(asset->id, level);
    PROF_SPAN_BEGIN("asset", asset->id);
    jobs_run("load asset", load_asset, asset, loaded);
    prof_activity(level, 0);
}

static void *mix_audio(void *unused) {
    prof_thread_name("audio");
    prof_thread_group("background", 0, true);
    PROF_BLOCK("mix");
    work_for(500);
    return unused;
}

/* ---- The game ---- */

static void print_overlay(void) {
    prof_recent recent[3];
    const size_t count = prof_recent_blocks(recent, 3);
    uint64_t frame_ns;
    if (!count || prof_last_frame(NULL, &frame_ns) != PROF_OK)
        return;
    printf("frame %.2f ms", (double)frame_ns / 1e6);
    for (size_t i = 0; i < count; i++)
        printf("; %s %.2f ms", recent[i].name, (double)recent[i].mean_ns / 1e6);
    putchar('\n');
}

static void play(void) {
    static struct asset assets[FRAMES / FRAMES_PER_ASSET];
    struct signal loaded = {0};
    PROF_MARK_FOR(PROF_SCOPE_PROCESS, "level begins");
    prof_activity(1, 0);
    for (int frame = 0; frame < FRAMES; frame++) {
        PROF_FRAME();
        PROF_BLOCK("frame");
        if (frame % FRAMES_PER_ASSET == 0) {
            request_asset(&assets[frame / FRAMES_PER_ASSET], frame / FRAMES_PER_ASSET, &loaded);
            print_overlay();
        }
        if (frame % 2 == 0)
            PROF_FRAME_OF("tick");
        simulate(frame);
        render_frame(40 + frame);
        PROF_COUNTER("textures", 65536 * (frame / FRAMES_PER_ASSET + 1));
    }
    PROF_FRAME();
    jobs_wait(NULL, &loaded);
    prof_activity(0, 0);
}

int main(int argc, char **argv) {
    const prof_config config = {.size = sizeof config,
                                .output = argc > 1 ? argv[1] : "engine.prof"};
    uint64_t opening_ns;
    pthread_t audio;
    prof_thread_name("main");
    prof_metadata("level", "courtyard");
    prof_define_counter("textures", "bytes", 0);
    if (prof_start(&config) != PROF_OK)
        return 1;
    opening_ns = prof_now();
    if (!render_open() || pthread_create(&audio, NULL, mix_audio, NULL) != 0) {
        (void)fputs("engine: no OpenGL 3.3 without a window; install Mesa\n", stderr);
        return 1;
    }
    PROF_BLOCK_BETWEEN("open the GPU", opening_ns, prof_now());
    jobs_start(2);
    play();
    jobs_stop();
    pthread_join(audio, NULL);
    render_close();
    return prof_stop() != PROF_OK;
}
