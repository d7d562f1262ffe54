/* A whole program under PROF_* variables. */
#include "support.h"

#include <unistd.h>

static const char *events_in(const char *path) {
    const struct bytes capture = read_whole_file(path);
    assert_int_equal(summarize(capture).capture.state, PROF_CAPTURE_COMPLETE);
    return transcript(capture);
}

TEST(without_a_variable_nothing_starts) {
    const struct result result = shell("\"$subject\"");
    assert_string_equal(result.out, "the recording has not been started\n");
    assert_string_equal(result.err, "");
}

TEST(prof_start_records_from_before_main) {
    assert_string_equal(shell("PROF_START=yes \"$subject\"").out, "ok\n");
    assert_string_equal(events_in("dump.prof"), "!before main");
}

TEST(prof_output_implies_the_start_and_exit_completes_the_file) {
    assert_int_equal(shell("PROF_OUTPUT=run-%p-100%%.prof \"$subject\" exit").status, 7);
    assert_int_equal(shell("mv run-[1-9]*-100%.prof run.prof").status, 0);
    assert_string_equal(events_in("run.prof"), "!before main exits inside{ }open");
}

TEST(the_program_adopts_the_recording_and_hears_what_came_too_late) {
    const struct result result = shell("PROF_OUTPUT=env.prof \"$subject\" configure");
    assert_string_equal(result.out, "ok; the recording is already started\n");
    assert_string_equal(result.err, "libprof: prof_config.ring_bytes came too late: the "
                                    "environment has started the recording\n");
    assert_string_equal(events_in("env.prof"), "!before main !in main");
    assert_int_not_equal(access("struct.prof", F_OK), 0);
}

TEST(the_environment_overrides_the_struct_unless_the_program_shuts_it_out) {
    assert_contains(shell("PROF_OUTPUT=off \"$subject\" configure").out, "ok; ");
    assert_int_not_equal(access("struct.prof", F_OK), 0);
    assert_contains(shell("PROF_OUTPUT=off PROF_RING=bad \"$subject\" shipped").out, "ok; ");
    assert_string_equal(events_in("struct.prof"), "!in main");
}

TEST(a_bad_value_is_refused_and_the_program_runs_on) {
    const struct result result = shell("PROF_START=1 PROF_HISTORY=lots \"$subject\"");
    assert_int_equal(result.status, 0);
    assert_string_equal(result.out, "the recording has not been started\n");
    assert_string_equal(result.err, "libprof: PROF_HISTORY=lots is not valid: it takes a size from "
                                    "64K to 64G, such as 64M, or off\n");
    assert_contains(shell("PROF_START=maybe \"$subject\"").err, "PROF_START=maybe is not valid");
    assert_string_equal(shell("PROF_LOG=off PROF_START=maybe \"$subject\"").err, "");
}

TEST(start_off_with_an_output_gets_a_warning) {
    const struct result result = shell("PROF_START=0 PROF_OUTPUT=env.prof \"$subject\" configure");
    assert_contains(result.err, "PROF_START is off");
    assert_string_equal(events_in("env.prof"), "!in main");
}

TEST(a_closed_stdout_does_not_end_up_in_the_capture) {
    shell("PROF_OUTPUT=env.prof PROF_LOG=info \"$subject\" configure >&- 2>&-");
    assert_string_equal(events_in("env.prof"), "!before main !in main");
}

TEST(each_exec_and_each_fork_gets_a_file_of_its_own) {
    assert_int_equal(shell("PROF_OUTPUT=run.prof \"$subject\" exec 3").status, 0);
    assert_int_equal(count_files("run*.prof"), 4);
#ifndef __SANITIZE_THREAD__ /* which cannot start threads in a forked child */
    assert_int_equal(
        count_files(formatted("f.%s.prof", shell("PROF_OUTPUT=f.prof \"$subject\" fork").out)), 1);
#endif
}

RUN_TESTS(CASE(without_a_variable_nothing_starts), CASE(prof_start_records_from_before_main),
          CASE(prof_output_implies_the_start_and_exit_completes_the_file),
          CASE(the_program_adopts_the_recording_and_hears_what_came_too_late),
          CASE(the_environment_overrides_the_struct_unless_the_program_shuts_it_out),
          CASE(a_bad_value_is_refused_and_the_program_runs_on),
          CASE(start_off_with_an_output_gets_a_warning),
          CASE(a_closed_stdout_does_not_end_up_in_the_capture),
          CASE(each_exec_and_each_fork_gets_a_file_of_its_own))
