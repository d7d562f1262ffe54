/* Works out the settings, and explains the ones that are wrong. */
#include "settings.h"

#include "../base/parse.h"

#include <inttypes.h>
#include <stdio.h>

#define SHOWN_BYTES 80 /* of a bad value */

INTERNAL bool config_copy(prof_config *whole, const prof_config *config) {
    /* A size of 0 stands for the first version's, which ends with `function_min_ns`. */
    const size_t first_size =
        offsetof(prof_config, function_min_ns) + sizeof whole->function_min_ns;
    const size_t size = config && config->size ? config->size : first_size;
    memset(whole, 0, sizeof *whole);
    if (!config)
        return true;
    if (size < first_size || size > 4 * KIB)
        return false;
    for (size_t i = sizeof *whole; i < size; i++)
        if (((const uint8_t *)config)[i])
            return false;
    memcpy(whole, config, (size_t)min_u64(size, sizeof *whole));
    return true;
}

INTERNAL struct text variable_in(const char *const *environment, const char *name) {
    const size_t size = strlen(name);
    for (; *environment; environment++)
        if (strncmp(*environment, name, size) == 0 && (*environment)[size] == '=')
            return parse_trim(text_of(*environment + size + 1));
    return text_of("");
}

static void refuse_variable(const struct log *log, const char *name, struct text text,
                            const char *valid) {
    log_say(log, PROF_LOG_ERROR, "%s=%.*s%s is not valid: it takes %s", name,
            (int)min_u64(text.size, SHOWN_BYTES), text.bytes, text.size > SHOWN_BYTES ? "..." : "",
            valid);
}

/* Leaves 0 where neither the config nor the environment gives a value. */
static bool read_setting(enum setting setting, const prof_config *config,
                         const char *const *environment, const struct log *log, uint64_t *value) {
    const struct rule *rule = rule_for(setting);
    const struct text text = variable_in(environment, rule->variable);
    *value = rule_field(setting, config);
    if (text.size ? rule_parse(setting, text, value) : !*value || rule_allows(setting, *value))
        return true;
    if (text.size)
        refuse_variable(log, rule->variable, text, rule->valid);
    else
        log_say(log, PROF_LOG_ERROR, "prof_config.%s = %" PRIu64 " is not valid: %s takes %s",
                rule->field, *value, rule->variable, rule->valid);
    *value = 0;
    return false;
}

/* ---- Paths and names ---- */

/* %p is the pid and %% a percent sign; any other % stands for itself. False if it is too long. */
static bool expand_path(char path[OS_PATH_MAX], struct text pattern) {
    const size_t longest_step = sizeof "4294967295";
    size_t size = 0;
    for (size_t i = 0; i < pattern.size; i++) {
        const char *next =
            pattern.bytes[i] == '%' && i + 1 < pattern.size ? &pattern.bytes[i + 1] : "";
        if (size + 2 * longest_step > OS_PATH_MAX)
            return false;
        if (*next == 'p')
            size += (size_t)snprintf(path + size, longest_step, "%" PRIu32, os_process_id());
        else
            path[size++] = pattern.bytes[i];
        i += *next == 'p' || *next == '%';
    }
    path[size] = '\0';
    return true;
}

/* Takes `variable`'s value if it has one, and else the field's. */
static bool read_path(char path[OS_PATH_MAX], const char *name, struct text variable,
                      const char *field, const struct log *log) {
    const struct text pattern = variable.size ? variable : text_of(field ? field : "");
    if (expand_path(path, pattern))
        return true;
    refuse_variable(log, name, pattern, "a path of at most 4,000 bytes");
    return false;
}

static bool read_output(struct settings *settings, const prof_config *config,
                        const char *const *environment, const struct log *log) {
    const struct text variable = variable_in(environment, "PROF_OUTPUT");
    bool on = false;
    settings->output[0] = '\0';
    settings->output_is_from_environment = variable.size != 0;
    /* Nobody wants a file called "off", "1" or "-". */
    if (parse_boolean(variable, &on) && !on)
        return true;
    if (!on && !parse_is_one_of(variable, "-"))
        return read_path(settings->output, "PROF_OUTPUT", variable, config->output, log);
    refuse_variable(log, "PROF_OUTPUT", variable, "a path, such as game.prof or /dev/stdout");
    return false;
}

static bool read_dump_folder(struct settings *settings, const prof_config *config,
                             const char *const *environment, const struct log *log) {
    const struct text variable = variable_in(environment, "PROF_DUMP_DIR");
    if (!parse_boolean(variable, &(bool){false}))
        return read_path(settings->dump_folder, "PROF_DUMP_DIR", variable, config->dump_dir, log);
    refuse_variable(log, "PROF_DUMP_DIR", variable,
                    "a folder, such as dumps; it switches nothing on or off");
    return false;
}

static bool read_blackbox(struct settings *settings, const prof_config *config,
                          const char *const *environment, const struct log *log) {
    struct text variable = variable_in(environment, "PROF_BLACKBOX");
    if (parse_boolean(variable, &settings->blackbox))
        variable.size = 0;
    else
        settings->blackbox =
            variable.size || config->blackbox || (config->blackbox_dir && *config->blackbox_dir);
    return read_path(settings->box_folder, "PROF_BLACKBOX", variable, config->blackbox_dir, log);
}

static bool read_names(char *names, size_t size, const char *name, const char *field,
                       const char *const *environment, const struct log *log) {
    const struct text variable = variable_in(environment, name);
    const struct text text = variable.size ? variable : parse_trim(text_of(field ? field : ""));
    text_store(names, size, text);
    if (text.size >= size)
        log_say(log, PROF_LOG_ERROR, "%s is not valid: it takes at most %zu bytes", name, size - 1);
    return text.size < size;
}

/* ---- Settings against each other ---- */

static void fit_ring(uint64_t *values, bool was_given, const struct log *log) {
    const uint64_t wanted = values[SETTING_RING];
    const uint64_t most = values[SETTING_RING_POOL] / 2;
    values[SETTING_RING] = UINT64_C(1) << log2_floor(min_u64(wanted, most));
    if (wanted > most)
        log_say(log, was_given ? PROF_LOG_WARN : PROF_LOG_INFO,
                "PROF_RING (%" PRIu64 "K) is more than half of PROF_RING_POOL (%" PRIu64
                "K); rings get %" PRIu64 "K",
                wanted / KIB, values[SETTING_RING_POOL] / KIB, values[SETTING_RING] / KIB);
    else if (values[SETTING_RING] != wanted)
        log_say(log, PROF_LOG_INFO, "PROF_RING is rounded down to a power of two: %" PRIu64 "K",
                values[SETTING_RING] / KIB);
}

static void check_needs_history(struct settings *settings, const struct log *log) {
    static const enum setting dumping[] = {SETTING_HITCH, SETTING_WATCHDOG, SETTING_DUMP_SIGNAL};
    for (size_t i = 0; i < COUNT_OF(dumping); i++) {
        if (settings->values[dumping[i]])
            log_say(log, PROF_LOG_WARN, "%s does nothing while PROF_HISTORY is off",
                    rule_for(dumping[i])->variable);
        settings->values[dumping[i]] = 0;
    }
    if (settings->blackbox)
        log_say(log, PROF_LOG_WARN,
                "with PROF_HISTORY off, PROF_BLACKBOX keeps only the last moment's events");
    else if (!settings->output[0])
        log_say(log, PROF_LOG_WARN,
                "PROF_HISTORY is off and there is no PROF_OUTPUT, so nothing is kept");
}

static void check_contradictions(struct settings *settings, const struct log *log) {
    const uint64_t *values = settings->values;
    if (!values[SETTING_HISTORY])
        check_needs_history(settings, log);
    if (values[SETTING_WATCHDOG] && values[SETTING_WATCHDOG] <= values[SETTING_HITCH])
        log_say(log, PROF_LOG_WARN,
                "PROF_WATCHDOG is not above PROF_HITCH, so it fires before any hitch has ended");
    if (values[SETTING_DUMP_SIGNAL] && values[SETTING_DUMP_SIGNAL] == values[SETTING_RESUME_SIGNAL])
        log_say(log, PROF_LOG_WARN, "PROF_DUMP_SIGNAL is also PROF_RESUME_SIGNAL: it does both");
    if (values[SETTING_DUMP_SIGNAL] && values[SETTING_DUMP_SIGNAL] == values[SETTING_PAUSE_SIGNAL])
        log_say(log, PROF_LOG_WARN, "PROF_DUMP_SIGNAL is also PROF_PAUSE_SIGNAL: it does both");
}

/* Only at the info level: other software has variables that begin the same way. */
static void report_unknown(const char *const *environment, const struct log *log) {
    for (; *environment; environment++) {
        const struct text name = {*environment, strcspn(*environment, "=")};
        bool known =
            strncmp(name.bytes, "PROF_", strlen("PROF_")) != 0 ||
            parse_is_one_of(name,
                            "prof_start prof_output prof_output_owner prof_dump_dir prof_blackbox "
                            "prof_categories prof_frame_series");
        for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
            known |= strlen(rule_for(setting)->variable) == name.size &&
                     memcmp(rule_for(setting)->variable, name.bytes, name.size) == 0;
        if (!known)
            log_say(log, PROF_LOG_INFO, "%.*s is not a setting of this libprof",
                    (int)min_u64(name.size, SHOWN_BYTES), name.bytes);
    }
}

/* Sets `on` to false if PROF_START is not set. */
static bool read_start(const char *const *environment, const struct log *log, bool *on) {
    const struct text start = variable_in(environment, "PROF_START");
    if (parse_boolean(start, on) || !start.size)
        return true;
    refuse_variable(log, "PROF_START", start, rule_for(SETTING_PAUSED)->valid);
    return false;
}

INTERNAL prof_status settings_resolve(struct settings *settings, const prof_config *config,
                                      const char *const *environment, struct log *log) {
    uint64_t *values = settings->values;
    bool ring_given;
    bool valid = read_setting(SETTING_LOG, config, environment, log, &values[SETTING_LOG]);
    log->level = values[SETTING_LOG] ? (prof_log_level)values[SETTING_LOG] : PROF_LOG_WARN;
    for (enum setting setting = 0; setting < SETTING_LOG; setting++)
        valid &= read_setting(setting, config, environment, log, &values[setting]);
    valid &= read_start(environment, log, &(bool){false});
    valid &= read_output(settings, config, environment, log);
    valid &= read_blackbox(settings, config, environment, log);
    valid &= read_dump_folder(settings, config, environment, log);
    valid &= read_names(settings->categories, sizeof settings->categories, "PROF_CATEGORIES",
                        config->categories, environment, log);
    valid &= read_names(settings->frame_series, sizeof settings->frame_series, "PROF_FRAME_SERIES",
                        config->frame_series, environment, log);
    if (!valid)
        return PROF_ERR_INVALID;

    ring_given = values[SETTING_RING] != 0;
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (!values[setting])
            values[setting] = rule_for(setting)->usual;
        if (values[setting] == PROF_OFF)
            values[setting] = 0;
    }
    fit_ring(values, ring_given, log);
    check_contradictions(settings, log);
    report_unknown(environment, log);
    return PROF_OK;
}

static size_t describe_one(char *text, size_t size, const char *name, const char *value) {
    const int wanted = *value ? snprintf(text, size, "%s=%s\n", name, value) : 0;
    return (size_t)min_u64((uint64_t)wanted, size - 1);
}

INTERNAL void settings_describe(const struct settings *settings, char *text, size_t size) {
    size_t used = 0;
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        char value[32];
        rule_format(setting, settings->values[setting], value, sizeof value);
        used += describe_one(text + used, size - used, rule_for(setting)->variable, value);
    }
    used +=
        describe_one(text + used, size - used, "PROF_BLACKBOX", settings->blackbox ? "on" : "off");
    used += describe_one(text + used, size - used, "PROF_CATEGORIES", settings->categories);
    describe_one(text + used, size - used, "PROF_FRAME_SERIES", settings->frame_series);
}

/* ---- A start before main ---- */

INTERNAL prof_log_level settings_log_level(const char *const *environment) {
    uint64_t level;
    return rule_parse(SETTING_LOG, variable_in(environment, "PROF_LOG"), &level)
               ? (prof_log_level)level
               : PROF_LOG_WARN;
}

INTERNAL bool settings_box_folder(const char *const *environment, char folder[OS_PATH_MAX],
                                  const struct log *log) {
    const struct text variable = variable_in(environment, "PROF_BLACKBOX");
    return variable.size && !parse_boolean(variable, &(bool){false}) &&
           read_path(folder, "PROF_BLACKBOX", variable, NULL, log);
}

INTERNAL bool settings_ask_for_start(const char *const *environment, const struct log *log) {
    const struct text output = variable_in(environment, "PROF_OUTPUT");
    bool on;
    const bool has_output = output.size && (!parse_boolean(output, &on) || on);
    if (!variable_in(environment, "PROF_START").size)
        return has_output;
    if (read_start(environment, log, &on) && !on && has_output)
        log_say(
            log, PROF_LOG_WARN,
            "PROF_START is off, so PROF_OUTPUT gets nothing until the program calls prof_start");
    return on;
}

INTERNAL void settings_adopt(const struct settings *running, const prof_config *config,
                             const char *const *environment, struct log *log) {
    struct {
        const char *field, *variable;
        bool is_set;
    } fields[SETTING_LOG + 7] = {
        {"output", "PROF_OUTPUT", config->output && *config->output},
        {"dump_dir", "PROF_DUMP_DIR", config->dump_dir && *config->dump_dir},
        {"blackbox", "PROF_BLACKBOX", config->blackbox},
        {"blackbox_dir", "PROF_BLACKBOX", config->blackbox_dir && *config->blackbox_dir},
        {"frame_series", "PROF_FRAME_SERIES", config->frame_series && *config->frame_series},
        {"allocate", "", config->allocate != NULL},
        {"ignore_environment", "", config->ignore_environment}};
    uint64_t level;
    if (read_setting(SETTING_LOG, config, environment, log, &level) && level)
        STORE_RELAXED(&log->level, (prof_log_level)level);
    for (enum setting setting = 0; setting < SETTING_LOG; setting++) {
        const uint64_t value = rule_field(setting, config);
        const size_t at = COUNT_OF(fields) - SETTING_LOG + setting;
        fields[at].field = rule_for(setting)->field;
        fields[at].variable = rule_for(setting)->variable;
        fields[at].is_set = value && (value == PROF_OFF ? 0 : value) != running->values[setting];
    }
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i].is_set && !variable_in(environment, fields[i].variable).size)
            log_say(log, PROF_LOG_WARN,
                    "prof_config.%s came too late: the environment has started the recording",
                    fields[i].field);
}
