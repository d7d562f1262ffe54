/* The whole recorder as one file:
 *
 *     cc -O2 -Iinclude game.c src/prof.c -pthread
 *
 * Add -DPROF_ZSTD and -lzstd to compress, and -DPROF_NO_ENVIRONMENT to read no PROF_* variable.
 * With -DPROF_DISABLE this file is empty. */
#ifdef PROF_DISABLE
typedef int prof_impl_nothing;
#else

#    ifndef _GNU_SOURCE
#        define _GNU_SOURCE
#    endif
#    ifndef _FILE_OFFSET_BITS
#        define _FILE_OFFSET_BITS 64
#    endif
#    define PROF_ONE_FILE

#    ifndef __linux__
#        error "libprof runs on Linux; define PROF_DISABLE for other systems"
#    endif

/* NOLINTBEGIN(bugprone-suspicious-include) */
#    include "base/log.c"
#    include "base/status.c"

#    include "os/linux/clock.c"
#    include "os/linux/file.c"
#    include "os/linux/memory.c"
#    include "os/linux/process.c"
#    include "os/linux/thread.c"

#    include "format/encoder.c"
#    include "format/frame.c"
#    include "format/packer.c"
#    include "format/records.c"

#    include "region/capture.c"
#    include "region/chunk_log.c"
#    include "region/definitions.c"
#    include "region/drain.c"
#    include "region/history.c"
#    include "region/region.c"

#    include "record/event.c"
#    include "record/globals.c"
#    include "record/recorder.c"
#    include "record/thread.c"
#    include "record/write.c"

#    include "collect/collector.c"
#    include "collect/dump.c"
#    include "collect/output.c"
#    include "collect/store.c"

#    include "session/control.c"
#    include "session/parse.c"
#    include "session/session.c"
#    include "session/settings.c"
/* NOLINTEND(bugprone-suspicious-include) */

#endif
