/* Fibers that are all inside open blocks at once, and move between threads. */
#ifndef TESTS_SWARM_H
#define TESTS_SWARM_H

#define SWARM_FIBERS 10000
#define SWARM_TURNS 5

/* Records to this file, and returns an exit status. */
int swarm_run(const char *path);

#endif
