/* The swarm as a program. */
#include "swarm.h"

int main(int argc, char **argv) {
    return argc == 2 ? swarm_run(argv[1]) : 2;
}
