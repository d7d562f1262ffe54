/* 10,000 ucontext fibers, in each way of building them. */
#include "../support.h"
#include "swarm.h"

static void check_swarm(const char *program) {
    uint32_t *threads = until_teardown(calloc(SWARM_FIBERS + 2, sizeof *threads));
    struct summary summary;
    struct bytes capture;
    prof_reader *reader;
    uint64_t runners[8] = {0};
    unsigned moves = 0;
    unsigned woken = 0;
    assert_int_equal(shell(formatted("\"%s\" swarm.prof", program)).status, 0);
    capture = read_whole_file("swarm.prof");
    summary = summarize(capture);
    assert_int_equal(summary.kinds[PROF_EVENT_END], SWARM_FIBERS * (2 + SWARM_TURNS) + 1);
    assert_int_equal(summary.ends[PROF_CAUSE_NONE], summary.kinds[PROF_EVENT_END]);
    assert_int_equal(
        summary.kinds[PROF_EVENT_STRAY_END] + summary.capture.lost + summary.capture.misuses, 0);
    assert_ok(prof_reader_open_memory(&reader, capture.data, capture.size, NULL));
    for (const prof_event *event; (event = prof_reader_next(reader));) {
        const prof_detail *detail = event->detail;
        if (event->kind == PROF_EVENT_COUNTER) {
            assert_true(event->thread < LENGTH(runners));
            if (!runners[event->thread])
                runners[event->thread] = event->value.as.u;
            assert_int_equal(event->value.as.u, runners[event->thread]);
        }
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

TEST(in_each_way_of_building_it) {
    static const char *const programs[] = {PROGRAMS};
    for (size_t i = 0; i < LENGTH(programs); i++)
        check_swarm(programs[i]);
}

RUN_TESTS(CASE(in_each_way_of_building_it))
