/* Values as people type them, and the messages for those that are wrong. */
#include "support.h"

#include "../src/session/settings.h"

#include <signal.h>

static struct settings settings;

static prof_status resolve(prof_config config, const char *first, const char *second) {
    const char *const environment[] = {"PATH=/bin", first, second, NULL};
    return settings_resolve(&settings, &config, environment,
                            &(struct log){PROF_LOG_WARN, log_to_test, NULL});
}

static void expect(enum setting setting, const char *name, const char *const *spellings,
                   uint64_t value) {
    for (; *spellings; spellings++) {
        const char *variable = formatted("%s=%s", name, *spellings);
        if (resolve((prof_config){0}, variable, NULL) != PROF_OK ||
            settings.values[setting] != value)
            fail_msg("%s: %s", variable, logged());
    }
}
#define EXPECT(setting, name, value, ...) \
    expect(setting, name, (const char *const[]){__VA_ARGS__, NULL}, value)

TEST(the_defaults_are_the_documented_ones) {
    assert_ok(resolve((prof_config){0}, "PROF_RING=", "PROF_OUTPUT= "));
    assert_int_equal(settings.values[SETTING_HISTORY], 64 * MIB);
    assert_int_equal(settings.values[SETTING_RING], 4 * MIB);
    assert_int_equal(settings.values[SETTING_RING_POOL], 64 * MIB);
    assert_int_equal(settings.values[SETTING_INTERVAL], 100 * MILLISECOND);
    assert_int_equal(settings.values[SETTING_OVERFLOW], PROF_OVERFLOW_DROP);
    assert_string_equal(settings.output, "");
    assert_string_equal(logged(), "");
}

TEST(every_spelling_gives_the_same_value) {
    EXPECT(SETTING_HISTORY, "PROF_HISTORY", 32 * MIB, "32M", "32m", "32MB", "32 MiB", "32Mi",
           " 32M\r", "\"32M\"", "'32 M'", "33554432", "32768k", ".03125G", "32.0M", "32\xc2\xa0MB");
    EXPECT(SETTING_HISTORY, "PROF_HISTORY", 0, "off", "OFF", "0", "0M", "no", "False");
    EXPECT(SETTING_HISTORY, "PROF_HISTORY", 64 * MIB, "ON", "yes", "true");
    EXPECT(SETTING_INTERVAL, "PROF_INTERVAL", 16600000, "16.6ms", "16.6 MS", "0.0166s", "16600us",
           "16600\xc2\xb5s", "16600000ns");
    EXPECT(SETTING_OVERFLOW, "PROF_OVERFLOW", PROF_OVERFLOW_WAIT, "wait", "WAIT", " Wait\n");
    EXPECT(SETTING_LOG, "PROF_LOG", PROF_LOG_WARN, "warn", "WARNING");
    EXPECT(SETTING_HITCH, "PROF_HITCH", 33 * MILLISECOND, "33ms", "33 ms", "0.033s");
    EXPECT(SETTING_HITCH, "PROF_HITCH", 0, "off", "0", "0ms");
    EXPECT(SETTING_DUMP_AFTER, "PROF_DUMP_AFTER", 0, "0", "0s");
    EXPECT(SETTING_DUMP_SIGNAL, "PROF_DUMP_SIGNAL", SIGUSR1, "USR1", "SIGUSR1", "sigusr1",
           formatted("%d", SIGUSR1));
    EXPECT(SETTING_PAUSE_SIGNAL, "PROF_PAUSE_SIGNAL", (uint64_t)SIGRTMIN + 2, "RTMIN+2",
           "SIGRTMIN+2");
    EXPECT(SETTING_PAUSED, "PROF_PAUSED", 1, "1", "Yes", "ON");
    EXPECT(SETTING_BLACKBOX_KEEP, "PROF_BLACKBOX_KEEP", 0, "0");
    EXPECT(SETTING_RING, "PROF_RING", 2 * MIB, "2M", "3M");
}

TEST(a_bad_value_is_refused_by_name_with_what_is_valid) {
    static const char *const bad[] = {"PROF_HISTORY=64",
                                      "PROF_HISTORY=-1M",
                                      "PROF_HISTORY=1,5G",
                                      "PROF_HISTORY=1.2.3M",
                                      "PROF_HISTORY=64X",
                                      "PROF_HISTORY=M",
                                      "PROF_HISTORY=65G",
                                      "PROF_HISTORY=18446744073709551615",
                                      "PROF_RING=99999999999999999999999999T",
                                      "PROF_RING=0",
                                      "PROF_RING=4 M B",
                                      "PROF_RING_POOL=1K",
                                      "PROF_INTERVAL=100",
                                      "PROF_INTERVAL=5m",
                                      "PROF_INTERVAL=0ms",
                                      "PROF_OVERFLOW=block",
                                      "PROF_CLOCK=sundial",
                                      "PROF_LOG=loud",
                                      "PROF_OUTPUT=1",
                                      "PROF_DUMP_DIR=off",
                                      "PROF_HITCH=2h",
                                      "PROF_OUTPUT=-",
                                      "PROF_HISTORY=0.1",
                                      "PROF_START=maybe",
                                      "PROF_HITCH=33",
                                      "PROF_HITCH=on",
                                      "PROF_WATCHDOG=1ms",
                                      "PROF_DUMP_LIMIT=many",
                                      "PROF_DUMP_SIGNAL=KILL",
                                      "PROF_DUMP_SIGNAL=11",
                                      "PROF_DUMP_SIGNAL=1"};
    for (size_t i = 0; i < LENGTH(bad); i++) {
        assert_int_equal(resolve((prof_config){0}, bad[i], NULL), PROF_ERR_INVALID);
        assert_contains(logged(), formatted("error: %s is not valid: it takes ", bad[i]));
    }
    assert_int_equal(resolve((prof_config){.ring_bytes = 5}, NULL, NULL), PROF_ERR_INVALID);
    assert_contains(logged(),
                    "prof_config.ring_bytes = 5 is not valid: PROF_RING takes a size from 4K");
    assert_int_equal(resolve((prof_config){.output = formatted("%5000s", "x")}, NULL, NULL),
                     PROF_ERR_INVALID);
}

TEST(a_bad_value_cannot_steer_the_terminal) {
    assert_int_equal(resolve((prof_config){0}, "PROF_RING=\x1b[2J\xc2\x9b", NULL),
                     PROF_ERR_INVALID);
    assert_contains(logged(), "PROF_RING=?[2J?? is not valid");
}

TEST(settings_that_contradict_each_other_get_a_warning) {
    assert_ok(resolve((prof_config){0}, "PROF_RING_POOL=1M", NULL));
    assert_int_equal(settings.values[SETTING_RING], 512 * KIB);
    assert_string_equal(logged(), "");
    assert_ok(resolve((prof_config){0}, "PROF_RING_POOL=1M", "PROF_RING=8M"));
    assert_contains(logged(),
                    "warn: PROF_RING (8192K) is more than half of PROF_RING_POOL (1024K)");
    assert_ok(resolve((prof_config){.history_bytes = PROF_OFF}, NULL, NULL));
    assert_contains(logged(), "warn: PROF_HISTORY is off and there is no PROF_OUTPUT");
    assert_ok(resolve((prof_config){0}, "PROF_HISTORY=off", "PROF_HITCH=33ms"));
    assert_contains(logged(), "warn: PROF_HITCH does nothing while PROF_HISTORY is off");
}

TEST(a_misspelt_variable_shows_at_the_info_level) {
    assert_ok(resolve((prof_config){0}, "PROF_HISTROY=1M", "PROF_LOG=info"));
    assert_string_equal(logged(), "info: PROF_HISTROY is not a setting of this libprof\n");
}

RUN_TESTS(CASE(the_defaults_are_the_documented_ones), CASE(every_spelling_gives_the_same_value),
          CASE(a_bad_value_is_refused_by_name_with_what_is_valid),
          CASE(a_bad_value_cannot_steer_the_terminal),
          CASE(settings_that_contradict_each_other_get_a_warning),
          CASE(a_misspelt_variable_shows_at_the_info_level))
