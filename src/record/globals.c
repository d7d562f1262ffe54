/* The recorder's globals. `used`, because programs name the thread's state only in assembly. */
#include "thread.h"

__attribute__((aligned(CACHE_LINE))) uint64_t prof_impl_state_v1;
__attribute__((aligned(CACHE_LINE))) uint8_t prof_impl_off_v1[256];
__attribute__((used)) OS_THREAD_LOCAL struct thread prof_impl_thread_v1;
struct recorder prof_impl_recorder;
