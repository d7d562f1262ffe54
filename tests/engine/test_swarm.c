/* 10,000 ucontext fibers, in each way of building them. */
#include "../support.h"
#include "swarm.h"

static void check_swarm(const char *program) {
    uint32_t *threads = until_teardown(calloc(SWARM_FIBERS + 2, sizeof *threads));
    struct summary summary;
    struct bytes capture;
    prof_reader *reader;
    unsigned moves = 0;
    unsigned woken = 0;
    assert_int_equal(shell(formatted("'" PROGRAMS "/%s' swarm.prof", program)).status, 0);
    capture = read_whole_file("swarm.prof");
    summary = summarize(capture);
    assert_int_equal(summary.kinds[PROF_EVENT_END], SWARM_FIBERS * (2 + SWARM_TURNS) + 1);
    assert_int_equal(summary.ends[PROF_CAUSE_NONE], summary.kinds[PROF_EVENT_END]);
    assert_int_equal(
        summary.kinds[PROF_EVENT_STRAY_END] + summary.capture.lost + summary.capture.misuses, 0);
    assert_ok(prof_reader_open_memory(&reader, capture.data, capture.size, NULL));
    for (const prof_event *event; (event = prof_reader_next(reader));) {
        const prof_detail *detail = event->detail;
        if (event->kind == PROF_EVENT_COUNTER)
            assert_int_equal(event->value.as.i, prof_reader_thread(reader, event->thread)->tid);
        if (event->kind == PROF_EVENT_END && detail->arg_count) {
            assert_int_equal(detail->arg_count, 2);
            assert_int_equal(detail->args[0].value.as.i, detail->args[1].value.as.i);
            assert_true(detail->waiting_ns > 0);
        }
        if (event->kind == PROF_EVENT_WAIT_END && detail->fiber) {
            assert_string_equal(prof_reader_site(reader, detail->other_site)->name, "gate");
            woken++;
        }
        if (event->kind == PROF_EVENT_FIBER_SWITCH && detail->fiber) {
            assert_true(detail->fiber <= SWARM_FIBERS + 1);
            moves += threads[detail->fiber] && threads[detail->fiber] != event->thread + 1;
            threads[detail->fiber] = event->thread + 1;
        }
    }
    prof_reader_close(reader);
    assert_true(woken >= SWARM_FIBERS - 4);
    assert_true(moves >= SWARM_FIBERS);
    assert_int_equal(
        integer_at(
            row_named(json_object_get(shell_json("prof stats --tree --json swarm.prof"), "tree"),
                      "bare"),
            "count"),
        SWARM_FIBERS * SWARM_TURNS);
}

TEST(in_an_executable) {
    check_swarm("swarm_executable");
}

TEST(in_a_shared_object) {
    check_swarm("swarm_shared");
}

TEST(with_link_time_optimisation) {
    check_swarm("swarm_lto");
}

TEST(in_a_shared_object_with_link_time_optimisation) {
    check_swarm("swarm_shared_lto");
}

RUN_TESTS(CASE(in_an_executable), CASE(in_a_shared_object), CASE(with_link_time_optimisation),
          CASE(in_a_shared_object_with_link_time_optimisation))
