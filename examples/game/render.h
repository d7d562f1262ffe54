/* A software renderer that draws an arena into memory. */
#ifndef GAME_RENDER_H
#define GAME_RENDER_H

#include "world.h"

struct picture {
    float light[ARENA_SIZE][ARENA_SIZE];
    float scratch[ARENA_SIZE][ARENA_SIZE];
    double brightness; /* the mean */
};

void render_arena(struct picture *picture, const struct arena *arena);

#endif
