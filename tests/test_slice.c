/* prof slice, on fake time. */
#include "fake_time.h"
#include "support.h"

#define EVENTS "prof events %s %s --json | grep -v carried"

/* 30 s of frames of 100 ms. Each dump makes the collector take a turn. */
static void stream_game(void) {
    assert_ok(try_start((prof_config){.output = "a.prof", .overflow = PROF_OVERFLOW_WAIT}));
    PROF_BEGIN("whole run");
    PROF_COUNTER("set once", 42);
    for (int frame = 0; frame < 300; frame++) {
        PROF_FRAME();
        PROF_BLOCK_NAMED(formatted("level %d", frame / 50));
        record_noise(100);
        fake_time_pass(100 * MILLISECOND);
        assert_ok(prof_dump("/dev/null"));
    }
    PROF_END();
    assert_ok(prof_stop());
}

static void check_slice(const char *file, const char *window) {
    assert_int_equal(shell(formatted("prof slice %s %s -o part.prof", file, window)).status, 0);
    assert_int_equal(summarize(read_whole_file("part.prof")).capture.state, PROF_CAPTURE_COMPLETE);
    assert_true(read_whole_file("part.prof").size < read_whole_file("a.prof").size / 5);
    assert_string_equal(shell(formatted(EVENTS, "part.prof", window)).out,
                        shell(formatted(EVENTS, "a.prof", window)).out);
}

TEST(a_slice_is_small_and_has_its_window_as_the_whole_capture_does) {
    stream_game();
    check_slice("a.prof", "--time ..1.05s");
    check_slice("a.prof", "--time 28.55s..");
    check_slice("a.prof", "--frames 160..169");
    check_slice("a.prof", "--time 20.05s..22.05s");
    assert_contains(transcript(read_whole_file("part.prof")), "^whole run{");
    assert_contains(transcript(read_whole_file("part.prof")), "^set once=42");
    assert_int_equal(shell("mv part.prof first.prof").status, 0);
    check_slice("first.prof", "--time 21.05s..21.55s");
}

TEST(damage_elsewhere_and_a_missing_index_do_no_harm) {
    struct bytes capture;
    stream_game();
    capture = read_whole_file("a.prof");
    write_whole_file("cut.prof", capture.data, capture.size * 9 / 10);
    check_slice("cut.prof", "--time 20.05s..22.05s");
    memset(capture.data + capture.size * 9 / 10, 0, 100);
    write_whole_file("damaged.prof", capture.data, capture.size);
    check_slice("damaged.prof", "--time 10.05s..12.05s");
}

TEST(a_window_outside_the_capture_leaves_no_file) {
    stream_game();
    assert_contains(shell("prof slice a.prof --time 1min.. -o part.prof").err, "it ends at 30.0 s");
    assert_int_equal(shell("prof slice a.prof -o part.prof").status, 2);
    assert_int_equal(count_files("part*"), 0);
}

RUN_TESTS(CASE(a_slice_is_small_and_has_its_window_as_the_whole_capture_does),
          CASE(damage_elsewhere_and_a_missing_index_do_no_harm),
          CASE(a_window_outside_the_capture_leaves_no_file))
