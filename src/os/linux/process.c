/* Linux: facts about the process. */
#include "../os.h"

#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

INTERNAL uint32_t os_process_id(void) {
    return (uint32_t)getpid();
}

INTERNAL const char *os_program_name(void) {
    return program_invocation_short_name ? program_invocation_short_name : "";
}

INTERNAL void os_host_name(char *name, size_t size) {
    if (gethostname(name, size) != 0)
        name[0] = '\0';
    name[size - 1] = '\0';
}

INTERNAL const char *const *os_environment(void) {
    static const char *const none[] = {NULL};
    return getauxval(AT_SECURE) || !environ ? none : (const char *const *)(void *)environ;
}

INTERNAL int os_on_fork(void (*in_child)(void)) {
    return pthread_atfork(NULL, NULL, in_child);
}

INTERNAL const char *os_error_text(int error) {
    if (error == OS_ERROR_IN_USE)
        return "a recording is streaming to it";
    if (error == OS_ERROR_STALLED)
        return "its reader has stopped reading";
    return strerror(error);
}
