/* POSIX: facts about the process. */
#include "posix.h"

#include <pthread.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): POSIX has it in no header */

INTERNAL uint32_t os_process_id(void) {
    return (uint32_t)getpid();
}

INTERNAL void os_host_name(char *name, size_t size) {
    if (gethostname(name, size) != 0)
        name[0] = '\0';
    name[size - 1] = '\0';
}

INTERNAL const char *const *os_environment(void) {
    static const char *const none[] = {NULL};
    return posix_is_privileged() || !environ ? none : (const char *const *)(void *)environ;
}

INTERNAL int os_on_fork(void (*in_child)(void)) {
    return pthread_atfork(NULL, NULL, in_child);
}

INTERNAL const char *os_error_text(int error) {
    return os_own_error_text(error) ? os_own_error_text(error) : strerror(error);
}
