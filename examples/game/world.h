/* An arena: a box in which a paddle stirs a growing pile of balls, while a turret shoots at them.
 */
#ifndef GAME_WORLD_H
#define GAME_WORLD_H

#include <chipmunk/chipmunk.h>
#include <stdbool.h>
#include <stdint.h>

#define ARENA_SIZE 256
#define MAX_BALLS 500
#define WALLS 4

struct ball {
    cpBody *body;
    cpShape *shape;
};

struct arena {
    cpSpace *space;
    cpShape *walls[WALLS];
    struct ball paddle;
    struct ball balls[MAX_BALLS];
    int ball_count;
    int hits;
    bool has_alarm; /* the turret searches closely, once */
    uint32_t random;
};

void arena_create(struct arena *arena, uint32_t seed);
void arena_update(struct arena *arena, double seconds);
void arena_destroy(struct arena *arena);

#endif
