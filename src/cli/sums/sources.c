/* Switches and samples each have a status, advice, a count and losses. */
#include "sources.h"

#include "../output/sheet.h"
#include "../output/text.h"

static const char *status_word(prof_status status) {
    switch (status) {
    case PROF_OK:
        return "recorded";
    case PROF_ERR_OFF:
        return "off";
    case PROF_ERR_DENIED:
        return "denied";
    case PROF_ERR_IN_USE:
        return "in_use";
    case PROF_ERR_UNSUPPORTED:
        return "unsupported";
    default:
        return "failed";
    }
}

static json_t *source_json(prof_status status, const char *advice, uint64_t count, uint64_t lost) {
    return needed(json_pack("{ss so so so}", "status", status_word(status), "advice",
                            json_of_text(advice), "count", json_of_count(count), "lost",
                            json_of_count(lost)));
}

json_t *switches_json(const prof_capture *capture, uint64_t count) {
    return source_json(capture->switches, capture->switch_advice, count, capture->switches_lost);
}

json_t *sampling_json(const prof_capture *capture, uint64_t count) {
    json_t *object =
        source_json(capture->sampling, capture->sample_advice, count, capture->samples_lost);
    json_offer(object, "method",
               capture->sampling != PROF_OK
                   ? json_null()
                   : json_of_text(capture->samples_by_timer ? "timer" : "kernel"));
    return object;
}

static void print_source(const char *heading, prof_status status, const char *advice,
                         uint64_t count, uint64_t lost) {
    char *shown;
    if (status == PROF_ERR_OFF)
        return;
    shown = text_for_terminal(advice);
    if (status == PROF_OK)
        printf("%-10s%s", heading, human_count(count).text);
    else
        printf("%-10snot recorded (%s)", heading, status_word(status));
    if (lost)
        printf("; %s records were lost", human_count(lost).text);
    printf("%s%s\n", *shown ? ": " : "", shown);
    free(shown);
}

void print_sources(const prof_capture *capture, uint64_t switches, uint64_t samples) {
    print_source("Switches", capture->switches, capture->switch_advice, switches,
                 capture->switches_lost);
    print_source("Samples", capture->sampling, capture->sample_advice, samples,
                 capture->samples_lost);
}

void print_modules(const prof_reader *reader, struct document *document) {
    struct sheet sheet;
    sheet_begin(&sheet, document, "modules", 20);
    for (uint32_t i = 0; i < prof_reader_capture(reader)->site_count; i++) {
        const prof_site *site = prof_reader_site(reader, i);
        if (site->code == PROF_CODE_MODULE)
            SHEET_ROW(&sheet, TEXT_CELL("name", NULL, site->name),
                      TEXT_CELL("path", "Module", site->module),
                      TEXT_CELL("build_id", "Build id", site->build_id),
                      ID_CELL("address", NULL, site->address));
    }
    sheet_end(&sheet);
}
