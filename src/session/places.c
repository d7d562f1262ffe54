/* Makes folders, and keeps one recording's files from replacing another's. */
#include "places.h"

#include "../collect/output.h"
#include "../region/boxes.h"

#include <inttypes.h>
#include <stdio.h>

#define MOST_OUTPUTS 10000 /* of one process id */

INTERNAL void places_prepare_dumps(struct settings *settings, const struct log *log) {
    char *folder = settings->dump_folder;
    const bool given = folder[0] != '\0';
    int error;
    if (!given)
        memcpy(folder, ".", sizeof ".");
    error = os_make_absolute(folder);
    if (!error && given)
        error = os_folder_make(folder, false);
    if (error && given)
        log_say(log, PROF_LOG_WARN, "PROF_DUMP_DIR=%s: cannot make the folder: %s", folder,
                os_error_text(error));
}

INTERNAL bool places_prepare_box(struct settings *settings, char path[OS_PATH_MAX],
                                 const struct log *log) {
    char *folder = settings->box_folder;
    int error = folder[0] ? os_make_absolute(folder) : os_memory_folder(folder, true);
    if (!error)
        error = os_folder_make(folder, true);
    if (error || !boxes_new_path(path, folder)) {
        log_say(log, PROF_LOG_ERROR, "%s: cannot keep a black box there: %s", folder,
                error ? os_error_text(error) : "the path is too long");
        return false;
    }
    if (!os_folder_is_in_memory(folder))
        log_say(log, PROF_LOG_INFO,
                "%s is not on tmpfs: writing the black box to disk will slow some events", folder);
    boxes_prune(folder, settings->values[SETTING_BLACKBOX_KEEP]);
    return true;
}

/* A process keeps its id across an exec, and ids are reused. */
static void number_by_process(char path[OS_PATH_MAX]) {
    char first[OS_PATH_MAX];
    output_number_path(path, os_process_id());
    memcpy(first, path, sizeof first);
    for (uint32_t number = 2; number < MOST_OUTPUTS && os_same_file(path, path); number++) {
        memcpy(path, first, sizeof first);
        output_number_path(path, number);
    }
}

/* A lock on the file protects it only while its recording runs. The variable protects it from the
 * owner's descendants afterwards too. */
INTERNAL void places_prepare_output(struct settings *settings, const char *const *environment,
                                    struct earlier_outputs *earlier, const struct log *log) {
    const struct text owner = variable_in(environment, OUTPUT_OWNER_VARIABLE);
    const char *owned = memchr(owner.bytes, ':', owner.size);
    char claim[OS_PATH_MAX + 16];
    char wanted[OS_PATH_MAX];
    if (!settings->output_is_from_environment || os_is_special_file(settings->output))
        return;
    memcpy(wanted, settings->output, sizeof wanted);
    if (!earlier->pid)
        earlier->inherited = owned && strcmp(owned + 1, wanted) == 0;
    if (earlier->inherited || (earlier->pid && earlier->pid != os_process_id())) {
        number_by_process(settings->output);
    } else if (earlier->count) {
        output_number_path(settings->output, earlier->count + 1);
    } else {
        (void)snprintf(claim, sizeof claim, "%" PRIu32 ":%s", os_process_id(), wanted);
        os_export_if_alone(OUTPUT_OWNER_VARIABLE, claim);
    }
    if (!earlier->pid)
        earlier->pid = os_process_id();
    if (strcmp(wanted, settings->output) != 0)
        log_say(log, PROF_LOG_WARN, "%s belongs to an earlier recording; this one streams to %s",
                wanted, settings->output);
}
