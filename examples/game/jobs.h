/* A pool of worker threads that share out the items of one job at a time. */
#ifndef GAME_JOBS_H
#define GAME_JOBS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define WORKERS 3

struct jobs {
    pthread_mutex_t mutex;
    pthread_cond_t posted, finished;
    void (*run)(void *data, int item);
    void *data;
    int count, taken, done;
    uint64_t signal; /* fires when all the items are done */
    int named;
    bool quitting;
    pthread_t workers[WORKERS];
};

bool jobs_start(struct jobs *jobs);
/* Calls run(data, 0) to run(data, count - 1) on the workers, and waits for them. */
void jobs_run(struct jobs *jobs, void (*run)(void *data, int item), void *data, int count);
void jobs_stop(struct jobs *jobs);

#endif
