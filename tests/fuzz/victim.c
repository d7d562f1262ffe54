/* Leaves a small black box in this folder: with a history, bookmarks, and records that are yet to
 * be drained. */
#include "../vocabulary.h"

#include <prof/prof.h>
#include <signal.h>

int main(void) {
    if (prof_start(&(prof_config){.size = sizeof(prof_config),
                                  .blackbox_dir = ".",
                                  .history_bytes = 65536,
                                  .ring_bytes = 4096,
                                  .ring_pool_bytes = 65536,
                                  .interval_ns = 10000000000}))
        return 1;
    PROF_BLOCK_NAMED("open");
    PROF_BEGIN("bare");
    return record_vocabulary() || prof_flush() || record_vocabulary() || raise(SIGKILL);
}
