/* Context switches through the public API alone, so that the other ports can run it too. */
#include "support.h"

#include <sys/resource.h>
#include <unistd.h>

TEST(a_block_that_sleeps_is_blocked_as_often_as_getrusage_says) {
    struct rusage before;
    struct rusage after;
    struct bytes capture;
    prof_reader *reader;
    uint32_t thread = PROF_NONE;
    long blockings = 0;
    assert_ok(try_start((prof_config){.switches = PROF_SWITCHES_ON}));
    assert_ok(prof_switches_status(NULL, 0));
    PROF_BEGIN("sleeps");
    getrusage(RUSAGE_THREAD, &before);
    for (int i = 0; i < 10; i++)
        usleep(1000);
    getrusage(RUSAGE_THREAD, &after);
    PROF_END();
    capture = dump();
    assert_ok(prof_reader_open_memory(&reader, capture.data, capture.size, NULL));
    for (const prof_event *event;
         (event = prof_reader_next(reader)) && event->kind != PROF_EVENT_END;) {
        thread = event->kind == PROF_EVENT_BEGIN ? event->thread : thread;
        blockings += event->kind == PROF_EVENT_SWITCH_OUT && thread != PROF_NONE &&
                     event->thread == thread && event->detail->state == PROF_THREAD_BLOCKED;
    }
    prof_reader_close(reader);
    assert_true(blockings > 0);
    assert_int_equal(blockings, after.ru_nvcsw - before.ru_nvcsw);
    assert_true(find_event(capture, PROF_EVENT_END, "sleeps").detail->blocked_ns > 0);
}

RUN_TESTS(CASE(a_block_that_sleeps_is_blocked_as_often_as_getrusage_says))
