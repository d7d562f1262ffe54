/* Feeds a file to the reader. */
#include "input.h"

#include "../os/console.h"
#include "../os/open.h"
#include "text.h"

#include <errno.h>

#define PROGRESS_DELAY (500 * MILLISECOND)
#define PROGRESS_STEP (100 * MILLISECOND)
#define ERASE_LINE "\r\033[K"

static void show_progress(struct input *input) {
    const uint64_t now = os_monotonic_ns();
    if (now < input->next_progress_ns)
        return;
    input->next_progress_ns = now + PROGRESS_STEP;
    input->progress_shown = true;
    if (input->size >= input->done)
        (void)fprintf(stderr, ERASE_LINE "Reading: %.0f%% of %s",
                      100.0 * (double)input->done / (double)input->size,
                      human_size(input->size).text);
    else
        (void)fprintf(stderr, ERASE_LINE "Reading: %s", human_size(input->done).text);
}

static ptrdiff_t read_some(void *user, void *buffer, size_t size) {
    struct input *input = user;
    const ptrdiff_t got = os_read_some(input->file, buffer, size);
    if (got > 0) {
        input->done += (uint64_t)got;
        show_progress(input);
    }
    return got;
}

bool input_open(struct input *input, const char *path, prof_read_options options,
                bool prints_as_it_reads) {
    const bool is_stdin = strcmp(path, "-") == 0;
    const bool wants_progress =
        os_is_terminal(stderr) && !(prints_as_it_reads && os_is_terminal(stdout));
    *input = (struct input){.name = is_stdin ? "standard input" : path,
                            .file = is_stdin ? stdin : os_open_to_read(path),
                            .next_progress_ns =
                                wants_progress ? os_monotonic_ns() + PROGRESS_DELAY : UINT64_MAX};
    if (!input->file) {
        complain("%s: cannot open: %s", path, strerror(errno));
        return false;
    }
    input->size = os_file_size(input->file);
    if (prof_reader_open_callback(&input->reader, read_some, input, &options) == PROF_OK)
        return true;
    input_finish(input);
    input_close(input);
    return false;
}

bool input_finish(struct input *input) {
    if (input->progress_shown)
        (void)fputs(ERASE_LINE, stderr);
    if (prof_reader_status(input->reader) == PROF_OK)
        return true;
    complain("%s: %s", input->name, prof_reader_error(input->reader));
    return false;
}

void input_warn(const struct input *input) {
    const prof_capture *capture = prof_reader_capture(input->reader);
    if (capture->state == PROF_CAPTURE_TRUNCATED)
        complain("%s: truncated; read up to the cut", input->name);
    if (capture->state == PROF_CAPTURE_DAMAGED)
        complain("%s: damaged; skipped %s part%s, from byte %s", input->name,
                 human_count(capture->damaged_parts).text, capture->damaged_parts == 1 ? "" : "s",
                 human_count(capture->first_damage).text);
    if (capture->switches == PROF_OK && *capture->switch_advice)
        complain("%s: some time is counted as running that may not be: %s", input->name,
                 capture->switch_advice);
    if (capture->switches_lost)
        complain("%s: %s records of context switches were lost, so some time is counted as running "
                 "that was not",
                 input->name, human_count(capture->switches_lost).text);
    if (capture->lost)
        complain("%s: %s event%s lost; prof info says why", input->name,
                 human_count(capture->lost).text, capture->lost == 1 ? " was" : "s were");
}

void input_close(struct input *input) {
    prof_reader_close(input->reader);
    (void)fclose(input->file);
}
