/* The recorder's globals. The thread's state is USED, because programs name it only in assembly. */
#include "thread.h"

_Alignas(CACHE_LINE) uint64_t prof_impl_state_v1;
_Alignas(CACHE_LINE) uint8_t prof_impl_off_v1[256];
#ifdef OS_THREAD_LOCAL
USED OS_THREAD_LOCAL struct thread prof_impl_thread_v1;
#endif
struct recorder prof_impl_recorder;
