/* Conway's Life at 5,000 frames, of which one stops to load a level for 80 ms. It knows nothing of
 * triggers or black boxes: the environment switches them on. It prints each frame's number. */
#include <prof/prof.h>

#include <stdio.h>
#include <time.h>

#define SIDE 512
#define FRAMES 5000
#define SLOW_FRAME 3000
#define LOAD_SECONDS 0.08

static unsigned char boards[2][SIDE][SIDE];

static void scatter(unsigned char board[SIDE][SIDE]) {
    static unsigned random = 1;
    for (int cell = 0; cell < SIDE * SIDE; cell++) {
        random = random * 1664525U + 1013904223U;
        board[cell / SIDE][cell % SIDE] = random >> 30 == 0;
    }
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void load_level(unsigned char board[SIDE][SIDE]) {
    PROF_FUNCTION();
    for (const double began = seconds(); seconds() - began < LOAD_SECONDS;)
        scatter(board);
}

static int step_row(unsigned char from[SIDE][SIDE], unsigned char to[SIDE][SIDE], int y) {
    PROF_FUNCTION();
    int alive = 0;
    for (int x = 0; x < SIDE; x++) {
        int near = 0;
        for (int cell = 0; cell < 9; cell++)
            near += from[(y + SIDE - 1 + cell / 3) % SIDE][(x + SIDE - 1 + cell % 3) % SIDE];
        to[y][x] = near == 3 || (near == 4 && from[y][x]);
        alive += to[y][x];
    }
    return alive;
}

int main(void) {
    if (prof_start(NULL) != PROF_OK)
        return 1;
    scatter(boards[0]);
    for (int frame = 0; frame < FRAMES; frame++) {
        PROF_FRAME();
        PROF_BLOCK("update");
        int alive = 0;
        if (frame == SLOW_FRAME)
            load_level(boards[frame % 2]);
        for (int y = 0; y < SIDE; y++)
            alive += step_row(boards[frame % 2], boards[(frame + 1) % 2], y);
        PROF_COUNTER("alive", alive);
        PROF_COUNTER("frame", frame);
        (void)fprintf(stderr, "\rframe %d ", frame);
    }
    (void)fputc('\n', stderr);
    return 0;
}
