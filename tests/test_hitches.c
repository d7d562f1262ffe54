/* Planted causes of each kind, on fake time. The planted one has to come first. */
#include "fake_time.h"
#include "support.h"

#include <semaphore.h>

#define HITCH 70

/* A second thread, which takes one step at a time. */
static struct {
    sem_t go, done;
    void (*step)(void);
} worker;

static void *take_steps(void *unused) {
    prof_thread_name("worker");
    while (!sem_wait(&worker.go) && worker.step) {
        worker.step();
        sem_post(&worker.done);
    }
    return unused;
}

static void on_worker(void (*step)(void)) {
    worker.step = step;
    sem_post(&worker.go);
    sem_wait(&worker.done);
}

static bool is_hitch;
static uint64_t seed;

static void work(uint64_t typical_us, uint64_t hitch_us) {
    fake_time_pass((is_hitch ? hitch_us : typical_us) * (970 + random_below(&seed, 60)));
}

/* Each frame has a long block that never changes, and the planted one. */
static json_t *hitches_of(void (*planted)(void), int period) {
    pthread_t thread;
    sem_init(&worker.go, 0, 0);
    sem_init(&worker.done, 0, 0);
    start();
    thread = spawn(take_steps, NULL);
    prof_thread_name("main");
    for (int frame = 0; frame < 200; frame++) {
        is_hitch = frame % period == HITCH % period;
        PROF_FRAME();
        PROF_BEGIN("render");
        work(9000, 9000);
        PROF_END();
        planted();
    }
    PROF_FRAME();
    worker.step = NULL;
    sem_post(&worker.go);
    join(thread);
    assert_ok(prof_dump("a.prof"));
    return json_object_get(shell_json("prof hitches --json a.prof"), "hitches");
}

/* Each planted cause adds 8 ms. */
static json_t *first_cause(void (*planted)(void), const char *block, const char *thread) {
    json_t *hitches = hitches_of(planted, 1000);
    json_t *cause = json_array_get(json_object_get(json_array_get(hitches, 0), "causes"), 0);
    assert_int_equal(json_array_size(hitches), 1);
    assert_int_equal(integer_at(json_array_get(hitches, 0), "frame"), HITCH);
    assert_string_equal(string_at(cause, "block"), block);
    assert_string_equal(string_at(cause, "thread"), thread);
    assert_in_range(integer_at(cause, "extra_ns"), 7500000, 8500000);
    return cause;
}

static void slower_call(void) {
    PROF_BLOCK("update");
    work(500, 500);
    PROF_BLOCK("physics");
    PROF_ARG("bodies", is_hitch ? 9000 : 100);
    PROF_ARG("gravity", 10);
    PROF_COUNTER("entities", is_hitch ? 5000 : 1000 + (int)random_below(&seed, 10));
    PROF_COUNTER("steady", 7);
    PROF_MARK("every frame");
    PROF_ALLOC("heap", &seed, is_hitch ? 1 << 20 : 64);
    PROF_FREE("heap", &seed);
    if (is_hitch)
        PROF_MARK("explosion");
    work(1000, 9000);
}

TEST(a_slower_call_comes_with_what_stands_out_and_nothing_else) {
    const char *text;
    assert_string_equal(string_at(first_cause(slower_call, "physics", "main"), "change"),
                        "slower_calls");
    text = shell("cat a.prof | prof hitches -").out;
    assert_contains(text, "update > physics on main: slower");
    assert_contains(text, "bodies = 9,000 in physics, typically 100");
    assert_contains(text, "mark  explosion");
    assert_contains(text, "entities went from 1,00");
    assert_contains(text, "1.00 MiB from heap");
    assert_false(strstr(text, "gravity") || strstr(text, "steady") || strstr(text, "every frame") ||
                 strstr(text, "render"));
}

static void more_calls(void) {
    for (int i = 0; i < (is_hitch ? 90 : 10); i++) {
        PROF_BLOCK("raycast");
        work(100, 100);
    }
}

TEST(more_calls_are_told_from_slower_ones) {
    json_t *cause = first_cause(more_calls, "raycast", "main");
    assert_string_equal(string_at(cause, "change"), "more_calls");
    assert_int_equal(integer_at(cause, "calls"), 90);
}

static void new_call(void) {
    if (is_hitch) {
        PROF_BLOCK("load");
        work(0, 8000);
    }
}

TEST(a_block_that_typical_frames_lack_is_new) {
    assert_string_equal(string_at(first_cause(new_call, "load", "main"), "change"), "new");
}

static void no_block(void) {
    work(100, 8100);
}

TEST(time_outside_any_block_is_a_cause) {
    first_cause(no_block, "(outside any block)", "main");
}

static int lock;

static void take_lock(void) {
    PROF_BEGIN("stream");
    PROF_LOCK_ACQUIRED("assets", &lock);
    PROF_BEGIN("inflate");
}

static void give_lock(void) {
    PROF_END();
    prof_lock_released(&lock);
    PROF_END();
}

static void held_lock(void) {
    PROF_BLOCK("draw");
    on_worker(take_lock);
    work(10, 10);
    PROF_WAIT_LOCK("assets", &lock);
    work(100, 8100);
    on_worker(give_lock);
    work(10, 10);
    PROF_LOCK_ACQUIRED("assets", &lock);
    prof_lock_released(&lock);
}

TEST(a_wait_for_a_lock_is_followed_into_its_holder) {
    first_cause(held_lock, "inflate", "worker");
    assert_contains(shell("prof hitches a.prof").out,
                    "main waited in draw for the lock \"assets\", held by stream on worker");
}

static void begin_unlocked(void) {
    PROF_BEGIN("unlocked");
}

static void end_block(void) {
    PROF_END();
}

static void lock_in_a_helper(void) {
    PROF_BEGIN("helper");
    PROF_LOCK_ACQUIRED("assets", &lock);
    PROF_NEXT("locked");
}

static void unlock(void) {
    prof_lock_released(&lock);
    PROF_END();
}

/* In the hitch, the holder also works all through the rendering. */
static void busier_without_the_lock(void) {
    static int frame;
    if (is_hitch)
        on_worker(end_block);
    on_worker(lock_in_a_helper);
    work(10, 10);
    PROF_WAIT_LOCK("assets", &lock);
    work(100, 8100);
    on_worker(unlock);
    work(10, 10);
    PROF_LOCK_ACQUIRED("assets", &lock);
    prof_lock_released(&lock);
    if (++frame == HITCH)
        on_worker(begin_unlocked);
}

TEST(what_the_holder_does_outside_the_wait_is_not_blamed) {
    first_cause(busier_without_the_lock, "locked", "worker");
}

/* The holder's work mostly goes on beside the rendering. In the hitch it comes after. */
static void usual_work_in_the_way(void) {
    static int frame;
    if (is_hitch) {
        on_worker(lock_in_a_helper);
        work(10, 10);
        PROF_WAIT_LOCK("assets", &lock);
        work(8000, 8000);
    }
    if (frame)
        on_worker(unlock);
    work(10, 10);
    PROF_LOCK_ACQUIRED("assets", &lock);
    prof_lock_released(&lock);
    work(10, 10);
    if (++frame != HITCH)
        on_worker(lock_in_a_helper);
}

TEST(an_awaited_block_that_gained_nothing_is_not_called_slower) {
    assert_string_equal(string_at(first_cause(usual_work_in_the_way, "locked", "worker"), "change"),
                        "no_slower");
    assert_contains(shell("prof hitches a.prof").out, "1 hitch: locked, waited for, through");
    assert_contains(shell("prof hitches a.prof").out, "locked on worker: no slower, ");
}

static uint64_t done;

static void run_job(void) {
    PROF_BLOCK("job");
    prof_job(done);
    PROF_BEGIN("animate");
    work(3000, 3000);
    PROF_NEXT("find path");
    work(100, 8100);
    PROF_END();
    prof_signal(done);
}

static void late_job(void) {
    PROF_BLOCK("update");
    PROF_WAIT_SIGNAL("jobs", done = prof_new_id());
    work(10, 10);
    on_worker(run_job);
    work(10, 10);
    prof_wait_end();
}

TEST(a_wait_for_a_job_is_followed_into_the_job) {
    first_cause(late_job, "find path", "worker");
}

static void job_on_a_fiber(void) {
    static prof_fiber waiter;
    PROF_BLOCK("update");
    PROF_WAIT_SIGNAL("jobs", done = prof_new_id());
    waiter = (prof_fiber){0};
    prof_fiber_switch(NULL, &waiter);
    run_job();
    prof_fiber_switch(NULL, NULL);
    prof_wait_end();
}

TEST(a_job_that_runs_on_the_frames_own_thread_is_the_cause_once) {
    first_cause(job_on_a_fiber, "find path", "main");
}

TEST(hitches_of_one_cause_are_grouped_and_the_worst_comes_first) {
    json_t *hitches = hitches_of(more_calls, 40);
    assert_int_equal(json_array_size(hitches), 5);
    for (size_t i = 1; i < 5; i++)
        assert_true(integer_at(json_array_get(hitches, i - 1), "duration_ns") >=
                    integer_at(json_array_get(hitches, i), "duration_ns"));
    assert_contains(shell("prof hitches a.prof").out, "\n5 hitches: raycast, more calls\n");
    assert_contains(shell("prof hitches a.prof --budget 20ms").out, "no hitches over 20.0 ms");
    assert_contains(shell("prof hitches a.prof --budget '1 ms'").out, "200 hitches over");
    assert_contains(shell("prof hitches a.prof --frames 0..100").out, "; 2 hitches among");
    assert_int_equal(shell("prof hitches a.prof --budget 16").status, 2);
}

static void stutter(void) {
    static int frame;
    PROF_BLOCK("stream");
    fake_time_pass(++frame > 70 && frame <= 110 ? 30 * MILLISECOND : 0);
}

TEST(a_stutter_that_fills_most_of_a_segment_is_hitches) {
    assert_int_equal(json_array_size(hitches_of(stutter, 1000)), 40);
}

TEST(a_hung_frame_counts_in_a_snapshot_and_is_noted_in_a_dump) {
    assert_ok(try_start((prof_config){.blackbox_dir = "box"}));
    for (int frame = 0; frame <= 20; frame++) {
        PROF_FRAME();
        PROF_BEGIN("physics");
        fake_time_pass(frame == 20 ? SECOND : MILLISECOND);
        if (frame < 20)
            PROF_END();
    }
    assert_ok(prof_dump("a.prof"));
    assert_contains(shell("prof hitches a.prof").err, "1.00 s after frame 20 began");
    assert_contains(shell("prof check a.prof frame.max=100ms").out, "(the last frame)");
    assert_contains(shell("prof recover box -o b.prof && prof hitches b.prof").out,
                    "1 hitch: physics\n  Frame 20 took 1.00 s");
    assert_int_equal(shell("prof check b.prof frame.max=100ms").status, 1);
}

TEST(a_hang_in_the_first_frame_counts_from_the_resume) {
    assert_ok(try_start((prof_config){.blackbox_dir = "box"}));
    PROF_FRAME();
    assert_ok(prof_pause());
    fake_time_pass(SECOND);
    assert_ok(prof_resume());
    PROF_BLOCK("load");
    fake_time_pass(SECOND / 2);
    assert_ok(prof_flush());
    assert_contains(shell("prof recover box -o a.prof && prof hitches a.prof").out,
                    "1 hitch: load\n  Frame 0 took 500 ms");
}

TEST(a_capture_without_frames_says_what_to_call) {
    start();
    PROF_MARK("alone");
    assert_ok(prof_dump("a.prof"));
    assert_contains(shell("prof hitches a.prof").err, "PROF_FRAME()");
}

RUN_TESTS(CASE(a_slower_call_comes_with_what_stands_out_and_nothing_else),
          CASE(more_calls_are_told_from_slower_ones), CASE(a_block_that_typical_frames_lack_is_new),
          CASE(time_outside_any_block_is_a_cause),
          CASE(a_wait_for_a_lock_is_followed_into_its_holder),
          CASE(what_the_holder_does_outside_the_wait_is_not_blamed),
          CASE(an_awaited_block_that_gained_nothing_is_not_called_slower),
          CASE(a_wait_for_a_job_is_followed_into_the_job),
          CASE(a_job_that_runs_on_the_frames_own_thread_is_the_cause_once),
          CASE(hitches_of_one_cause_are_grouped_and_the_worst_comes_first),
          CASE(a_stutter_that_fills_most_of_a_segment_is_hitches),
          CASE(a_hung_frame_counts_in_a_snapshot_and_is_noted_in_a_dump),
          CASE(a_hang_in_the_first_frame_counts_from_the_resume),
          CASE(a_capture_without_frames_says_what_to_call))
