/* Each macro gives the events that it should, on the inline path and on the fallback clock's. */
#include "support.h"

#include <errno.h>
#include <limits.h>
#include <time.h>

static void traced_function(void) {
    PROF_FUNCTION();
}

static int early_return(int path) {
    PROF_BEGIN_HANDLE(handle, "handle");
    if (path) {
        PROF_END_HANDLE(handle);
        return 1;
    }
    PROF_MARK("late");
    PROF_END_HANDLE(handle);
    return 0;
}

static void every_form(void) {
    char name[16] = "made";
    PROF_BLOCK("outer");
    PROF_BEGIN("cull");
    PROF_NEXT("draw");
    traced_function();
    PROF_END();
    early_return(1);
    early_return(0);
    {
        PROF_BLOCK_NAMED(name);
        name[0] = 'X';
    }
    /* clang-format off */
    { PROF_BLOCK("one"); PROF_BLOCK("line"); }
    /* clang-format on */
    PROF_COUNTER("count", 3);
}

TEST(every_form_reads_back_on_either_clock) {
    const char *once = "outer{ cull{ } draw{ traced_function{ } } handle{ } handle{ !late } "
                       "made{ } one{ line{ } } count=3 }";
    for (prof_clock clock = PROF_CLOCK_AUTO; clock <= PROF_CLOCK_MONOTONIC; clock++) {
        assert_ok(try_start((prof_config){.clock = clock}));
        every_form(); /* each site's first event takes the cold call */
        every_form();
        assert_string_equal(transcript(dump()), formatted("%s %s", once, once));
        assert_int_equal(summarize(dump()).capture.events, 2 * 20);
        assert_ok(prof_stop());
    }
}

TEST(next_ends_and_begins_at_one_instant) {
    struct bytes capture;
    prof_reader *reader;
    uint64_t end;
    start();
    PROF_BEGIN("a");
    PROF_NEXT("b");
    capture = dump();
    assert_ok(prof_reader_open_memory(&reader, capture.data, capture.size, NULL));
    prof_reader_next(reader);
    end = prof_reader_next(reader)->time_ns;
    assert_int_equal(prof_reader_next(reader)->time_ns, end);
    prof_reader_close(reader);
}

TEST(counters_keep_every_type_exactly) {
    const struct { unsigned bits : 3; } field = {5};
    start();
    PROF_COUNTER("a", INT64_MIN);
    PROF_COUNTER("b", INT64_MAX);
    PROF_COUNTER("c", UINT64_MAX);
    PROF_COUNTER("d", UINT_MAX);
    PROF_COUNTER("e", (signed char)-1);
    PROF_COUNTER("f", true);
    PROF_COUNTER("g", field.bits);
    PROF_COUNTER("h", 0.1);
    PROF_COUNTER("i", 0.5F);
    PROF_COUNTER("j", -0.0);
    PROF_COUNTER("k", 2.5L);
    assert_string_equal(transcript(dump()),
                        "a=-9223372036854775808 b=9223372036854775807 c=18446744073709551615u "
                        "d=4294967295 e=-1 f=1 g=5 h=0.10000000000000001d i=0.5d j=-0d k=2.5d");
}

TEST(a_counter_is_evaluated_once_whether_or_not_it_is_recorded) {
    int calls = 0;
    PROF_COUNTER("calls", ++calls);
    start();
    PROF_COUNTER("calls", ++calls);
    assert_string_equal(transcript(dump()), "calls=2");
}

TEST(a_site_has_its_file_and_line) {
    const uint32_t line = __LINE__ + 4;
    struct bytes capture;
    prof_reader *reader;
    start();
    PROF_MARK("here");
    capture = dump();
    assert_ok(prof_reader_open_memory(&reader, capture.data, capture.size, NULL));
    const prof_site *site = prof_reader_site(reader, prof_reader_next(reader)->site);
    assert_string_equal(site->file, __FILE__);
    assert_int_equal(site->line, line);
    prof_reader_close(reader);
}

TEST(nothing_is_recorded_while_stopped_or_paused) {
    every_form();
    start();
    assert_ok(prof_pause());
    assert_ok(prof_pause());
    every_form();
    PROF_FRAME();
    assert_ok(prof_resume());
    assert_ok(prof_resume());
    PROF_MARK("on");
    assert_string_equal(transcript(dump()), "pause resume !on");
    assert_int_equal(summarize(dump()).capture.lost, 0);
}

TEST(a_frame_that_spans_a_pause_is_not_whole) {
    start();
    PROF_FRAME();
    PROF_FRAME();
    prof_pause();
    prof_resume();
    PROF_FRAME();
    PROF_FRAME();
    assert_string_equal(transcript(dump()), "frame:open frame pause resume frame:cut frame");
}

static uint64_t monotonic_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* No speed is asserted: the block lies between two spans that the system's clock measured. */
TEST(durations_are_nanoseconds_of_the_monotonic_clock) {
    const prof_read_options ends_only = {.size = sizeof ends_only, .skip_begins = true};
    uint64_t times[4];
    struct bytes capture;
    prof_reader *reader;
    start();
    times[0] = monotonic_ns();
    PROF_BEGIN("spin");
    times[1] = monotonic_ns();
    while ((times[2] = monotonic_ns()) < times[1] + 20000000) {
    }
    PROF_END();
    times[3] = monotonic_ns();
    capture = dump();
    assert_ok(prof_reader_open_memory(&reader, capture.data, capture.size, &ends_only));
    assert_in_range(prof_reader_next(reader)->duration_ns, (times[2] - times[1]) * 99 / 100,
                    (times[3] - times[0]) * 101 / 100);
    prof_reader_close(reader);
}

TEST(macros_and_calls_keep_errno) {
    assert_ok(try_start((prof_config){.ring_bytes = 4096, .overflow = PROF_OVERFLOW_WAIT}));
    errno = EDOM;
    for (int i = 0; i < 5000; i++) {
        every_form();
        PROF_FRAME();
    }
    assert_int_equal(prof_dump("no/such/folder.prof"), PROF_ERR_IO);
    assert_int_equal(errno, EDOM);
}

RUN_TESTS(CASE(every_form_reads_back_on_either_clock), CASE(next_ends_and_begins_at_one_instant),
          CASE(counters_keep_every_type_exactly),
          CASE(a_counter_is_evaluated_once_whether_or_not_it_is_recorded),
          CASE(a_site_has_its_file_and_line), CASE(nothing_is_recorded_while_stopped_or_paused),
          CASE(a_frame_that_spans_a_pause_is_not_whole),
          CASE(durations_are_nanoseconds_of_the_monotonic_clock), CASE(macros_and_calls_keep_errno))
