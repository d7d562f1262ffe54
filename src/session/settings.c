/* Works out the settings, and explains the ones that are wrong. */
#include "settings.h"

#include "../region/region.h"
#include "parse.h"

#include <inttypes.h>
#include <stdio.h>

#define USUAL_HISTORY (64 * MIB)
#define SHOWN_BYTES 80 /* of a bad value */

static bool parse_history(struct text text, uint64_t *value) {
    bool on;
    if (parse_boolean(text, &on))
        *value = on ? USUAL_HISTORY : 0;
    else if (!parse_size(text, value))
        return false;
    if (!*value)
        *value = PROF_HISTORY_OFF;
    return true;
}

/* The first of `choices` is the value 1. */
static bool parse_choice(struct text text, const char *const *choices, uint64_t *value) {
    for (*value = 1; choices[*value - 1]; ++*value)
        if (parse_is_one_of(text, choices[*value - 1]))
            return true;
    return false;
}

static bool parse_overflow(struct text text, uint64_t *value) {
    return parse_choice(text, (const char *const[]){"drop", "wait", NULL}, value);
}

static bool parse_clock(struct text text, uint64_t *value) {
    return parse_choice(text, (const char *const[]){"auto", "monotonic", NULL}, value);
}

static bool parse_log_level(struct text text, uint64_t *value) {
    static const char *const levels[] = {"off 0 no none false quiet", "error errors",
                                         "warn warning warnings",
                                         "info debug verbose 1 on yes true", NULL};
    return parse_choice(text, levels, value);
}

static const struct rule {
    const char *variable;
    const char *field;
    bool (*parse)(struct text text, uint64_t *value);
    uint64_t least, most, usual;
    const char *valid;
} rules[SETTING_COUNT] = {
    [SETTING_HISTORY] = {"PROF_HISTORY", "history_bytes", parse_history, 64 * KIB, 64 * GIB,
                         USUAL_HISTORY, "a size from 64K to 64G, such as 64M, or off"},
    [SETTING_RING] = {"PROF_RING", "ring_bytes", parse_size, MIN_RING_BYTES, GIB, 4 * MIB,
                      "a size from 4K to 1G, such as 4M"},
    [SETTING_RING_POOL] = {"PROF_RING_POOL", "ring_pool_bytes", parse_size, 64 * KIB, 64 * GIB,
                           64 * MIB, "a size from 64K to 64G, such as 64M"},
    [SETTING_INTERVAL] = {"PROF_INTERVAL", "interval_ns", parse_duration, MILLISECOND, 60 * SECOND,
                          100 * MILLISECOND,
                          "a duration with its unit, from 1ms to 60s, such as 16.6ms"},
    [SETTING_OVERFLOW] = {"PROF_OVERFLOW", "overflow", parse_overflow, PROF_OVERFLOW_DROP,
                          PROF_OVERFLOW_WAIT, PROF_OVERFLOW_DROP, "drop or wait"},
    [SETTING_CLOCK] = {"PROF_CLOCK", "clock", parse_clock, PROF_CLOCK_AUTO, PROF_CLOCK_MONOTONIC,
                       PROF_CLOCK_AUTO, "auto or monotonic"},
    [SETTING_LOG] = {"PROF_LOG", "log_level", parse_log_level, PROF_LOG_OFF, PROF_LOG_INFO,
                     PROF_LOG_WARN, "off, error, warn or info"},
};

static uint64_t field_of(const prof_config *config, enum setting setting) {
    const uint64_t fields[SETTING_COUNT] = {[SETTING_HISTORY] = config->history_bytes,
                                            [SETTING_RING] = config->ring_bytes,
                                            [SETTING_RING_POOL] = config->ring_pool_bytes,
                                            [SETTING_INTERVAL] = config->interval_ns,
                                            [SETTING_OVERFLOW] = config->overflow,
                                            [SETTING_CLOCK] = config->clock,
                                            [SETTING_LOG] = config->log_level};
    return fields[setting];
}

INTERNAL bool config_copy(prof_config *whole, const prof_config *config) {
    /* A size of 0 stands for the first version's, which ends with `log`. */
    const size_t first_size = offsetof(prof_config, log) + sizeof whole->log;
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

/* An empty value is the same as none. */
static struct text variable_in(const char *const *environment, const char *name) {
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

static bool is_allowed(enum setting setting, uint64_t value) {
    return (value >= rules[setting].least && value <= rules[setting].most) ||
           (setting == SETTING_HISTORY && value == PROF_HISTORY_OFF);
}

/* Leaves 0 where neither the config nor the environment gives a value. */
static bool read_setting(enum setting setting, const prof_config *config,
                         const char *const *environment, const struct log *log, uint64_t *value) {
    const struct rule *rule = &rules[setting];
    const struct text text = variable_in(environment, rule->variable);
    *value = field_of(config, setting);
    if (text.size ? rule->parse(text, value) && is_allowed(setting, *value)
                  : !*value || is_allowed(setting, *value))
        return true;
    if (text.size)
        refuse_variable(log, rule->variable, text, rule->valid);
    else
        log_say(log, PROF_LOG_ERROR, "prof_config.%s = %" PRIu64 " is not valid: %s takes %s",
                rule->field, *value, rule->variable, rule->valid);
    *value = 0;
    return false;
}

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

static bool read_output(struct settings *settings, const prof_config *config,
                        const char *const *environment, const struct log *log) {
    const struct text variable = variable_in(environment, "PROF_OUTPUT");
    const struct text pattern =
        variable.size ? variable : text_of(config->output ? config->output : "");
    bool on = false;
    /* Nobody wants a file called "off" or "1". */
    if (parse_boolean(variable, &on) && !on) {
        settings->output[0] = '\0';
        return true;
    }
    if (!on && expand_path(settings->output, pattern))
        return true;
    refuse_variable(log, variable.size ? "PROF_OUTPUT" : "prof_config.output", pattern,
                    "a path of at most 4,000 bytes, such as game.prof");
    return false;
}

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

/* Only at the info level: other software has variables that begin the same way. */
static void report_unknown(const char *const *environment, const struct log *log) {
    for (; *environment; environment++) {
        const struct text name = {*environment, strcspn(*environment, "=")};
        bool known = strncmp(name.bytes, "PROF_", strlen("PROF_")) != 0 ||
                     parse_is_one_of(name, "prof_start prof_output");
        for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
            known |= strlen(rules[setting].variable) == name.size &&
                     memcmp(rules[setting].variable, name.bytes, name.size) == 0;
        if (!known)
            log_say(log, PROF_LOG_INFO, "%.*s is not a setting of this libprof",
                    (int)min_u64(name.size, SHOWN_BYTES), name.bytes);
    }
}

INTERNAL prof_status settings_resolve(struct settings *settings, const prof_config *config,
                                      const char *const *environment, struct log *log) {
    uint64_t *values = settings->values;
    bool ring_given;
    bool valid = read_setting(SETTING_LOG, config, environment, log, &values[SETTING_LOG]);
    log->level = values[SETTING_LOG] ? (prof_log_level)values[SETTING_LOG] : PROF_LOG_WARN;
    for (enum setting setting = 0; setting < SETTING_LOG; setting++)
        valid &= read_setting(setting, config, environment, log, &values[setting]);
    valid &= read_output(settings, config, environment, log);
    if (!valid)
        return PROF_ERR_INVALID;

    ring_given = values[SETTING_RING] != 0;
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (!values[setting])
            values[setting] = rules[setting].usual;
    if (values[SETTING_HISTORY] == PROF_HISTORY_OFF)
        values[SETTING_HISTORY] = 0;
    fit_ring(values, ring_given, log);
    if (!values[SETTING_HISTORY] && !settings->output[0])
        log_say(log, PROF_LOG_WARN,
                "PROF_HISTORY is off and there is no PROF_OUTPUT, so nothing is kept");
    report_unknown(environment, log);
    return PROF_OK;
}

INTERNAL bool settings_ask_for_start(const char *const *environment, const struct log *log) {
    const struct text start = variable_in(environment, "PROF_START");
    const struct text output = variable_in(environment, "PROF_OUTPUT");
    struct log quiet_if_asked = *log;
    uint64_t level;
    bool on;
    const bool has_output = output.size && (!parse_boolean(output, &on) || on);
    if (!start.size)
        return has_output;
    if (parse_log_level(variable_in(environment, "PROF_LOG"), &level))
        quiet_if_asked.level = (prof_log_level)level;
    if (!parse_boolean(start, &on))
        refuse_variable(&quiet_if_asked, "PROF_START", start, "1, on or yes, or 0, off or no");
    else if (!on && has_output)
        log_say(
            &quiet_if_asked, PROF_LOG_WARN,
            "PROF_START is off, so PROF_OUTPUT gets nothing until the program calls prof_start");
    return on;
}

static void report_late(const struct log *log, const char *field) {
    log_say(log, PROF_LOG_WARN,
            "prof_config.%s came too late: the environment has started the recording", field);
}

INTERNAL void settings_adopt(const struct settings *running, const prof_config *config,
                             const char *const *environment, struct log *log) {
    uint64_t level;
    if (read_setting(SETTING_LOG, config, environment, log, &level) && level)
        STORE_RELAXED(&log->level, (prof_log_level)level);
    for (enum setting setting = 0; setting < SETTING_LOG; setting++) {
        const uint64_t value = field_of(config, setting);
        if (value && value != running->values[setting] &&
            !variable_in(environment, rules[setting].variable).size)
            report_late(log, rules[setting].field);
    }
    if (config->output && *config->output && !variable_in(environment, "PROF_OUTPUT").size)
        report_late(log, "output");
    if (config->allocate)
        report_late(log, "allocate");
    if (config->ignore_environment)
        report_late(log, "ignore_environment");
}
