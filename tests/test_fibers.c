/* Blocks that a fiber suspends. prof_fiber_switch needs no real change of stacks, so these tests
 * set the order themselves; job_system/ has the real thing. */
#include "support.h"

#include <signal.h>

struct job {
    prof_fiber fiber;
    prof_handle outer;
};

static void begin_job(struct job *job) {
    PROF_SITE(outer, "outer");
    prof_fiber_switch(NULL, &job->fiber);
    job->outer = prof_begin(outer);
    PROF_BEGIN("bare");
    prof_fiber_switch(&job->fiber, NULL);
}

static void *finish_job(void *argument) {
    struct job *job = argument;
    PROF_BLOCK("worker");
    prof_fiber_switch(NULL, &job->fiber);
    PROF_ARG("turn", 2);
    PROF_END();
    { PROF_BLOCK("new"); }
    prof_end(job->outer);
    prof_fiber_switch(NULL, NULL);
    return NULL;
}

TEST(a_fibers_blocks_continue_on_another_thread) {
    struct job job = {0};
    struct bytes capture;
    struct found end;
    start();
    PROF_BEGIN("scheduler");
    begin_job(&job);
    PROF_END();
    on_another_thread(finish_job, &job);
    capture = dump();
    assert_string_equal(transcript(capture),
                        "scheduler{ fiber outer{ bare{ ..} ..} thread } worker{ fiber outer{.. "
                        "bare{.. @turn=2 }@turn=2 new{ } } thread }");
    assert_int_equal(summarize(capture).ends[PROF_CAUSE_NONE], 5);
    end = find_event(capture, PROF_EVENT_END, "outer");
    assert_int_equal(end.event->begin_ns,
                     find_event(capture, PROF_EVENT_BEGIN, "outer").event->time_ns);
    assert_int_equal(end.detail->waiting_ns,
                     find_event(capture, PROF_EVENT_CONTINUE, "outer").event->time_ns -
                         find_event(capture, PROF_EVENT_SUSPEND, "outer").event->time_ns);
    assert_int_equal(end.event->duration_ns - end.detail->waiting_ns - end.event->self_ns,
                     find_event(capture, PROF_EVENT_END, "bare").event->duration_ns -
                         find_event(capture, PROF_EVENT_END, "bare").detail->waiting_ns +
                         find_event(capture, PROF_EVENT_END, "new").event->duration_ns);
}

TEST(the_activity_the_muting_and_the_wait_move_with_a_fiber) {
    prof_fiber thread = {0};
    prof_fiber first = {0};
    prof_fiber second = {0};
    start();
    prof_fiber_switch(&thread, &first);
    prof_activity(4, 0);
    PROF_WAIT_SIGNAL("first", 1);
    prof_mute(true);
    PROF_BEGIN("muted");
    prof_fiber_switch(&first, &second);
    PROF_MARK("second");
    prof_signal(1);
    prof_fiber_switch(&second, &first);
    PROF_MARK("muted");
    assert_true(prof_mute(false));
    PROF_ARG("of the muted block", 1);
    PROF_END();
    prof_wait_end();
    prof_fiber_switch(NULL, &thread);
    assert_string_equal(
        transcript(dump()),
        "fiber activity:4<0 wait:first fiber !second signal: fiber woke:first< thread");
    assert_int_equal(find_event(dump(), PROF_EVENT_MARK, "second").event->activity, 0);
    assert_int_equal(find_event(dump(), PROF_EVENT_WAIT_END, "first").event->activity, 4);
}

TEST(a_fibers_mistakes_leave_the_threads_blocks_alone) {
    struct job job = {0};
    start();
    PROF_BEGIN("thread's");
    begin_job(&job);
    prof_fiber_switch(NULL, &job.fiber);
    prof_end(job.outer);
    PROF_END();
    PROF_BEGIN("never ended");
    prof_fiber_switch(NULL, NULL);
    PROF_END();
    assert_string_equal(transcript(dump()),
                        "thread's{ fiber outer{ bare{ ..} ..} thread fiber outer{.. bare{.. }left "
                        "} stray never ended{ }left thread }");
}

TEST(a_pause_cuts_only_fibers_that_ran_in_it) {
    struct job ran = {0};
    struct job slept = {0};
    start();
    begin_job(&ran);
    begin_job(&slept);
    prof_pause();
    prof_fiber_switch(NULL, &ran.fiber);
    PROF_END();
    prof_resume();
    prof_end(ran.outer);
    prof_fiber_switch(NULL, NULL);
    finish_job(&slept);
    assert_contains(transcript(dump()),
                    "pause resume outer{.. bare{.. }cut }cut strayopen:outer thread worker{ fiber "
                    "outer{.. bare{.. @turn=2 }@turn=2 new{ } } thread }");
}

TEST(a_fiber_from_before_the_capture_is_no_mistake) {
    struct job job = {0};
    json_t *info;
    assert_ok(try_start((prof_config){.history_bytes = 65536, .overflow = PROF_OVERFLOW_WAIT}));
    begin_job(&job);
    prof_fiber_switch(NULL, &job.fiber);
    PROF_WAIT_SIGNAL("carried", 1);
    prof_fiber_switch(&job.fiber, NULL);
    record_noise(50000);
    prof_fiber_switch(NULL, &job.fiber);
    prof_wait_end();
    prof_fiber_switch(&job.fiber, NULL);
    finish_job(&job);
    assert_contains(transcript(dump()), "fiber woke:carried thread worker{ fiber @turn=2 strayopen "
                                        "new{ } strayopen:outer thread }");
    assert_ok(prof_dump("wrapped.prof"));
    info = shell_json("prof info --json wrapped.prof");
    assert_int_equal(json_array_size(json_object_get(info, "stray_ends")) +
                         (size_t)integer_at(info, "misuses"),
                     0);
}

static int die_on_a_fiber(void *unused) {
    struct job parked = {0};
    prof_fiber running = {0};
    (void)unused;
    if (try_start((prof_config){.blackbox_dir = "boxes"}) || prof_thread_name("main"))
        return 1;
    PROF_BLOCK("scheduler");
    begin_job(&parked);
    prof_fiber_switch(NULL, &running);
    PROF_BLOCK_NAMED("crashing");
    prof_flush();
    PROF_MARK("last");
    return raise(SIGKILL);
}

TEST(a_black_box_has_the_running_fiber_and_the_suspended_ones) {
    json_t *info;
    json_t *open_blocks;
    assert_int_equal(outcome_of(fork_to(die_on_a_fiber, NULL)), 128 + SIGKILL);
    info = shell_json("prof recover boxes -o death.prof >&2; prof info --json death.prof");
    open_blocks =
        json_object_get(row_named(json_object_get(info, "threads"), "main"), "open_blocks");
    assert_int_equal(json_array_size(open_blocks), 2);
    assert_string_equal(string_at(json_array_get(open_blocks, 1), "name"), "crashing");
    assert_string_equal(string_at(row_named(json_object_get(info, "under_way"), "bare"), "kind"),
                        "suspended");
    assert_int_equal(summarize(read_whole_file("death.prof")).ends[PROF_CAUSE_OPEN], 4);
}

TEST(drops_on_a_fiber_leave_the_threads_blocks_whole) {
    struct job job = {0};
    struct summary summary = {0};
    assert_ok(try_start((prof_config){.ring_bytes = 4096}));
    {
        PROF_BLOCK("worker");
        begin_job(&job);
        while (!summary.capture.lost) {
            prof_fiber_switch(NULL, &job.fiber);
            record_noise(10000);
            prof_fiber_switch(&job.fiber, NULL);
            summary = summarize(dump());
        }
    }
    summary = summarize(dump());
    assert_int_equal(find_event(dump(), PROF_EVENT_END, "worker").event->cause, PROF_CAUSE_NONE);
    assert_int_equal(summary.kinds[PROF_EVENT_STRAY_END] + summary.ends[PROF_CAUSE_MISSING], 0);
}

/* ---- At random ---- */

#define FIBERS 6
#define DEEPEST 8

/* Each block has its own number as its name, and again as an argument just before its end. */
struct strand {
    prof_fiber fiber;
    int depth;
    struct {
        prof_handle handle;
        unsigned number;
        bool is_bare, is_hidden;
    } open[DEEPEST];
};

static unsigned begin_at_random(struct strand *strand, uint64_t *seed, unsigned number) {
    PROF_SITE(shown, "bare");
    PROF_SITE(hidden, "hidden", "off");
    const uint32_t form = random_below(seed, 4);
    char name[16];
    (void)snprintf(name, sizeof name, "%u", number);
    strand->open[strand->depth].number = form ? number : 0;
    strand->open[strand->depth].is_bare = form < 2;
    strand->open[strand->depth].is_hidden = form % 2;
    if (form == 0)
        PROF_BEGIN("0");
    else if (form == 1)
        PROF_BEGIN("hidden", "off");
    else
        strand->open[strand->depth].handle =
            prof_begin_named(form == 2 ? shown : hidden, name, PROF_TERMINATED);
    strand->depth++;
    return form % 2 == 0;
}

static void end_innermost(struct strand *strand) {
    strand->depth--;
    PROF_ARG("number",
             strand->open[strand->depth].is_hidden ? -1 : (int)strand->open[strand->depth].number);
    if (strand->open[strand->depth].is_bare)
        PROF_END();
    else
        prof_end(strand->open[strand->depth].handle);
}

/* Returns how many blocks it has shown. */
static unsigned switch_at_random(uint64_t seed, bool with_pauses) {
    struct strand strands[1 + FIBERS] = {0};
    struct strand *now = strands;
    unsigned shown = 0;
    for (unsigned step = 1; step < 4000; step++) {
        const uint32_t choice = random_below(&seed, 300);
        if (choice < 60) {
            struct strand *next = &strands[random_below(&seed, LENGTH(strands))];
            if (next != now)
                prof_fiber_switch(&now->fiber, next == strands ? NULL : &next->fiber);
            now = next;
        } else if (choice < 180 && now->depth < DEEPEST) {
            shown += begin_at_random(now, &seed, step);
        } else if (choice >= 298 && with_pauses) {
            (choice == 298 ? prof_pause : prof_resume)();
        } else if (now->depth) {
            end_innermost(now);
        }
    }
    prof_fiber_switch(&now->fiber, NULL);
    return shown;
}

static void check_numbers(struct bytes capture) {
    prof_reader *reader;
    assert_ok(prof_reader_open_memory(&reader, capture.data, capture.size, NULL));
    for (const prof_event *event; (event = prof_reader_next(reader));) {
        if (event->kind != PROF_EVENT_END || event->cause != PROF_CAUSE_NONE ||
            !event->detail->arg_count)
            continue;
        assert_int_equal(event->detail->args->value.as.i,
                         strtol(prof_reader_site(reader, event->site)->name, NULL, 10));
    }
    prof_reader_close(reader);
}

TEST(in_any_order_of_switches_each_block_gets_its_own_end) {
    prof_category_enable("off", false);
    for (uint64_t seed = 0; seed < scaled(20, 200); seed++) {
        struct summary summary;
        unsigned shown;
        assert_ok(try_start((prof_config){.ring_bytes = 4096, .overflow = PROF_OVERFLOW_WAIT}));
        shown = switch_at_random(seed, false);
        summary = summarize(dump());
        assert_int_equal(summary.ends[PROF_CAUSE_NONE] + summary.ends[PROF_CAUSE_OPEN], shown);
        assert_int_equal(summary.kinds[PROF_EVENT_ARG], summary.ends[PROF_CAUSE_NONE]);
        assert_int_equal(summary.kinds[PROF_EVENT_STRAY_END] + summary.capture.misuses +
                             summary.capture.lost,
                         0);
        check_numbers(dump());
        prof_stop();
    }
}

TEST(drops_and_pauses_never_give_a_block_the_end_of_another) {
    uint64_t lost = 0;
    prof_category_enable("off", false);
    for (uint64_t seed = 0; seed < scaled(40, 400); seed++) {
        assert_ok(try_start((prof_config){.ring_bytes = seed % 2 ? 4096 : 0}));
        switch_at_random(seed, seed % 4 != 1);
        lost += summarize(dump()).capture.lost;
        assert_int_equal(summarize(dump()).capture.state, PROF_CAPTURE_COMPLETE);
        check_numbers(dump());
        prof_stop();
    }
    assert_true(lost > 0);
}

RUN_TESTS(CASE(a_fibers_blocks_continue_on_another_thread),
          CASE(the_activity_the_muting_and_the_wait_move_with_a_fiber),
          CASE(a_fibers_mistakes_leave_the_threads_blocks_alone),
          CASE(a_pause_cuts_only_fibers_that_ran_in_it),
          CASE(a_fiber_from_before_the_capture_is_no_mistake),
          CASE(a_black_box_has_the_running_fiber_and_the_suspended_ones),
          CASE(drops_on_a_fiber_leave_the_threads_blocks_whole),
          CASE(in_any_order_of_switches_each_block_gets_its_own_end),
          CASE(drops_and_pauses_never_give_a_block_the_end_of_another))
