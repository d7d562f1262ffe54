/* Shaded balls, with a glow. */
#include "render.h"

#include <math.h>
#include <prof/prof.h>
#include <string.h>

#define GLOW 3

static void draw_ball(struct picture *picture, const struct ball *ball) {
    const cpVect center = cpBodyGetPosition(ball->body);
    const double radius = cpCircleShapeGetRadius(ball->shape);
    const cpBB box = cpShapeGetBB(ball->shape);
    for (int y = (int)cpfmax(box.b, 0); y < (int)cpfmin(box.t + 1, ARENA_SIZE); y++)
        for (int x = (int)cpfmax(box.l, 0); x < (int)cpfmin(box.r + 1, ARENA_SIZE); x++) {
            const double height = 1 - cpvdistsq(cpv(x, y), center) / (radius * radius);
            if (height > 0)
                picture->light[y][x] = (float)sqrt(height);
        }
}

/* Blurs the rows and writes them as columns, so that two passes blur both ways. */
static void blur_pass(float to[ARENA_SIZE][ARENA_SIZE], float from[ARENA_SIZE][ARENA_SIZE]) {
    PROF_FUNCTION();
    for (int y = 0; y < ARENA_SIZE; y++)
        for (int x = 0; x < ARENA_SIZE; x++) {
            float sum = 0;
            for (int near = x - GLOW; near <= x + GLOW; near++)
                sum += from[y][(near + ARENA_SIZE) % ARENA_SIZE];
            to[x][y] = sum / (2 * GLOW + 1);
        }
}

void render_arena(struct picture *picture, const struct arena *arena) {
    PROF_FUNCTION();
    double sum = 0;
    PROF_BEGIN("clear");
    memset(picture->light, 0, sizeof picture->light);
    PROF_NEXT("draw balls");
    for (int i = 0; i < arena->ball_count; i++)
        draw_ball(picture, &arena->balls[i]);
    PROF_NEXT("glow");
    blur_pass(picture->scratch, picture->light);
    blur_pass(picture->light, picture->scratch);
    PROF_NEXT("measure exposure");
    for (int y = 0; y < ARENA_SIZE; y++)
        for (int x = 0; x < ARENA_SIZE; x++)
            sum += picture->light[y][x];
    picture->brightness = sum / (ARENA_SIZE * ARENA_SIZE);
    PROF_END();
}
