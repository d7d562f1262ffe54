/* Makes folders, and keeps one recording's files from replacing another's. */
#include "places.h"

#include "../collect/output.h"
#include "../region/boxes.h"

#include <inttypes.h>
#include <stdio.h>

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

/* A lock on the file protects it only while its recording runs. The variable protects it from the
 * owner's descendants afterwards too. */
INTERNAL void places_prepare_output(struct settings *settings, const char *const *environment,
                                    unsigned earlier, const struct log *log) {
    const struct text owner = variable_in(environment, OUTPUT_OWNER_VARIABLE);
    const char *owned = memchr(owner.bytes, ':', owner.size);
    char claim[OS_PATH_MAX + 16];
    char wanted[OS_PATH_MAX];
    bool inherited;
    if (!settings->output_is_from_environment || os_is_special_file(settings->output))
        return;
    memcpy(wanted, settings->output, sizeof wanted);
    (void)snprintf(claim, sizeof claim, "%" PRIu32 ":%s", os_process_id(), wanted);
    inherited =
        owned && strcmp(owned + 1, wanted) == 0 && (!earlier || strcmp(owner.bytes, claim) != 0);
    if (inherited)
        output_number_path(settings->output, os_process_id());
    else if (!earlier)
        os_export_if_alone(OUTPUT_OWNER_VARIABLE, claim);
    if (earlier)
        output_number_path(settings->output, earlier + 1);
    if (inherited || earlier)
        log_say(log, PROF_LOG_WARN, "%s belongs to an earlier recording; this one streams to %s",
                wanted, settings->output);
}
