/* The simulation, on Chipmunk2D. Arenas share nothing, so each can run on its own thread. */
#include "world.h"

#include <prof/prof.h>

#define SUBSTEPS 2
#define RAYS 48
#define RAYS_ON_ALARM 12000

static double random_between(struct arena *arena, double low, double high) {
    arena->random = arena->random * 1664525U + 1013904223U;
    return low + (high - low) * (arena->random >> 8) / (1 << 24);
}

void arena_create(struct arena *arena, uint32_t seed) {
    PROF_FUNCTION();
    const cpVect corners[WALLS] = {
        {0, 0}, {ARENA_SIZE, 0}, {ARENA_SIZE, ARENA_SIZE}, {0, ARENA_SIZE}};
    cpSpace *space = cpSpaceNew();
    cpBody *paddle = cpSpaceAddBody(space, cpBodyNewKinematic());
    *arena = (struct arena){.space = space, .random = seed};
    cpSpaceSetGravity(space, cpv(0, -200));
    for (int i = 0; i < WALLS; i++)
        arena->walls[i] =
            cpSpaceAddShape(space, cpSegmentShapeNew(cpSpaceGetStaticBody(space), corners[i],
                                                     corners[(i + 1) % WALLS], 8));
    cpBodySetPosition(paddle, cpv(ARENA_SIZE / 2.0, 70));
    cpBodySetAngularVelocity(paddle, 1.5);
    arena->paddle = (struct ball){paddle, cpSpaceAddShape(space, cpBoxShapeNew(paddle, 100, 6, 1))};
}

static void spawn_ball(struct arena *arena) {
    PROF_FUNCTION();
    const double radius = random_between(arena, 2.5, 5);
    cpBody *body =
        cpSpaceAddBody(arena->space, cpBodyNew(1, cpMomentForCircle(1, 0, radius, cpvzero)));
    cpShape *shape = cpSpaceAddShape(arena->space, cpCircleShapeNew(body, radius, cpvzero));
    cpBodySetPosition(body, cpv(random_between(arena, 20, ARENA_SIZE - 20), ARENA_SIZE - 30));
    cpShapeSetFriction(shape, 0.6);
    arena->balls[arena->ball_count++] = (struct ball){body, shape};
}

/* Sweeps the arena with rays, and kicks the nearest ball. */
static void aim_turret(struct arena *arena) {
    PROF_FUNCTION();
    const cpVect turret = cpv(ARENA_SIZE / 2.0, ARENA_SIZE - 15);
    cpSegmentQueryInfo nearest = {.alpha = 1};
    const int rays = arena->has_alarm ? RAYS_ON_ALARM : RAYS;
    PROF_ARG("rays", rays);
    arena->has_alarm = false;
    for (int ray = 0; ray < rays; ray++) {
        PROF_BLOCK("raycast");
        const cpVect target = cpv(ARENA_SIZE * (ray + 0.5) / rays, 10);
        cpSegmentQueryInfo hit;
        if (cpSpaceSegmentQueryFirst(arena->space, turret, target, 0, CP_SHAPE_FILTER_ALL, &hit) &&
            cpBodyGetType(cpShapeGetBody(hit.shape)) == CP_BODY_TYPE_DYNAMIC &&
            hit.alpha < nearest.alpha)
            nearest = hit;
    }
    if (nearest.shape) {
        cpBodyApplyImpulseAtWorldPoint(cpShapeGetBody(nearest.shape), cpvmult(nearest.normal, -40),
                                       nearest.point);
        arena->hits++;
    }
}

void arena_update(struct arena *arena, double seconds) {
    PROF_FUNCTION();
    if (arena->ball_count < MAX_BALLS) {
        spawn_ball(arena);
        if (arena->ball_count == MAX_BALLS)
            PROF_MARK("arena full");
    }
    for (int step = 0; step < SUBSTEPS; step++) {
        PROF_BLOCK("physics step");
        cpSpaceStep(arena->space, seconds / SUBSTEPS);
    }
    aim_turret(arena);
}

static void free_ball(struct ball ball) {
    cpShapeFree(ball.shape);
    cpBodyFree(ball.body);
}

void arena_destroy(struct arena *arena) {
    cpSpaceFree(arena->space);
    for (int i = 0; i < arena->ball_count; i++)
        free_ball(arena->balls[i]);
    for (int i = 0; i < WALLS; i++)
        cpShapeFree(arena->walls[i]);
    free_ball(arena->paddle);
}
