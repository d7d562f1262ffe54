/* Linux: facts about the process. */
#include "../os.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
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

/* From /proc/self/stat; 0 if that cannot be read. A main thread that has exited still counts. */
static long count_threads(char *main_state) {
    enum { STATE_FIELD = 3, THREADS_FIELD = 20 };
    char text[1024] = "";
    const int file = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    const char *at = NULL;
    if (file < 0)
        return 0;
    if (read(file, text, sizeof text - 1) > 0)
        at = strrchr(text, ')'); /* the end of the name, which may have spaces */
    (void)close(file);
    for (int field = STATE_FIELD; at && field <= THREADS_FIELD; field++) {
        at = strchr(at + 1, ' ');
        if (at && field == STATE_FIELD)
            *main_state = at[1];
    }
    return at ? strtol(at, NULL, 10) : 0;
}

INTERNAL void os_export_if_alone(const char *name, const char *value) {
    if (count_threads(&(char){0}) == 1)
        (void)setenv(name, value, 1);
}

INTERNAL bool os_only_threads_left(unsigned count) {
    char main_state = 0;
    return count_threads(&main_state) == (long)count + 1 && main_state == 'Z';
}

INTERNAL const char *os_error_text(int error) {
    if (error == OS_ERROR_NO_MEMORY)
        return "out of memory";
    if (error == OS_ERROR_NOT_PRIVATE)
        return "it is not a folder that only this user can open";
    if (error == OS_ERROR_IN_USE)
        return "a recording is streaming to it";
    if (error == OS_ERROR_STALLED)
        return "its reader has stopped reading";
    return strerror(error);
}
