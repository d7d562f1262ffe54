/* The worker threads. */
#include "jobs.h"

#include <prof/prof.h>
#include <stdio.h>

static void *work(void *argument) {
    struct jobs *jobs = argument;
    char name[32];
    pthread_mutex_lock(&jobs->mutex);
    (void)snprintf(name, sizeof name, "worker %d", ++jobs->named);
    prof_thread_name(name);
    while (!jobs->quitting) {
        const int item = jobs->taken;
        if (item == jobs->count) {
            pthread_cond_wait(&jobs->posted, &jobs->mutex);
            continue;
        }
        jobs->taken++;
        pthread_mutex_unlock(&jobs->mutex);
        PROF_BEGIN("job");
        prof_job(jobs->signal);
        jobs->run(jobs->data, item);
        PROF_END();
        pthread_mutex_lock(&jobs->mutex);
        if (++jobs->done == jobs->count) {
            prof_signal(jobs->signal);
            pthread_cond_signal(&jobs->finished);
        }
    }
    pthread_mutex_unlock(&jobs->mutex);
    return NULL;
}

bool jobs_start(struct jobs *jobs) {
    *jobs = (struct jobs){.mutex = PTHREAD_MUTEX_INITIALIZER,
                          .posted = PTHREAD_COND_INITIALIZER,
                          .finished = PTHREAD_COND_INITIALIZER};
    for (int i = 0; i < WORKERS; i++)
        if (pthread_create(&jobs->workers[i], NULL, work, jobs) != 0)
            return false;
    return true;
}

void jobs_run(struct jobs *jobs, void (*run)(void *data, int item), void *data, int count) {
    pthread_mutex_lock(&jobs->mutex);
    jobs->run = run;
    jobs->data = data;
    jobs->count = count;
    jobs->taken = jobs->done = 0;
    jobs->signal = prof_new_id();
    PROF_WAIT_SIGNAL("workers", jobs->signal);
    pthread_cond_broadcast(&jobs->posted);
    while (jobs->done < count)
        pthread_cond_wait(&jobs->finished, &jobs->mutex);
    prof_wait_end();
    pthread_mutex_unlock(&jobs->mutex);
}

void jobs_stop(struct jobs *jobs) {
    pthread_mutex_lock(&jobs->mutex);
    jobs->quitting = true;
    pthread_cond_broadcast(&jobs->posted);
    pthread_mutex_unlock(&jobs->mutex);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(jobs->workers[i], NULL);
}
