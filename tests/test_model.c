/* Random programs with pauses, drops, wraps and dumps, on a clock that counts their steps. A block
 * that reads back as whole must have exactly the begin and the end that the program gave it. */
#include "support.h"

#include "../src/collect/dump.h"
#include "../src/record/recorder.h"
#include "../src/record/site.h"

#define STEPS 20000
#define DEEPEST 40

static uint64_t step;

static uint64_t read_step(void) {
    return LOAD_RELAXED(&step);
}

struct model {
    uint64_t end_of[STEPS + 2]; /* by the step of the begin */
    struct {
        uint64_t began;
        bool scoped;
        prof_handle handle;
    } open[DEEPEST + 1];
    size_t depth;
    bool paused;
    uint64_t emitted;
    uint64_t clean_blocks; /* those that no pause touched */
    uint64_t forgotten;    /* bare blocks that got no end */
    uint64_t last_switch;  /* the step of the latest pause or resume */
};

static prof_handle begin_scoped(void) {
    PROF_BEGIN_HANDLE(handle, "scoped");
    return handle;
}

static void push(struct model *model, bool scoped) {
    model->open[model->depth].began = step;
    model->open[model->depth].scoped = scoped;
    model->open[model->depth].handle = scoped ? begin_scoped() : (prof_handle){0};
    model->emitted += !model->paused;
    model->depth++;
}

static void pop(struct model *model) {
    const uint64_t began = model->open[--model->depth].began;
    model->end_of[began] = step;
    model->clean_blocks += !model->paused && began > model->last_switch;
    model->emitted += !model->paused && (!model->open[model->depth].scoped ||
                                         model->open[model->depth].handle.opaque);
}

/* Forgets the end of a bare block, where the scoped block around it can contain the mistake. */
static bool forget_an_end(struct model *model) {
    if (model->depth < 2 || !model->open[model->depth - 2].scoped || model->paused ||
        model->open[model->depth - 2].began < model->last_switch)
        return false;
    model->depth--;
    model->forgotten++;
    return true;
}

static void take_step(struct model *model, uint64_t *seed) {
    const uint32_t choice = random_below(seed, 1000);
    const bool top_is_bare = model->depth && !model->open[model->depth - 1].scoped;
    if (choice < (model->paused ? 100 : 2)) {
        model->paused = !model->paused;
        model->last_switch = step;
        recorder_set_paused(model->paused);
    } else if (choice < 450 && model->depth < DEEPEST) {
        if (choice % 2)
            PROF_BEGIN("bare");
        push(model, choice % 2 == 0);
    } else if (choice < 550 && top_is_bare) {
        PROF_NEXT("next");
        pop(model);
        push(model, false);
    } else if (choice < 950 && model->depth) {
        if (top_is_bare && !(choice > 900 && forget_an_end(model)))
            PROF_END();
        else
            PROF_END_HANDLE(model->open[model->depth - 1].handle);
        pop(model);
    } else {
        PROF_COUNTER("step", step);
        model->emitted += !model->paused;
    }
}

/* Every event so far is stored, lost, or older than the history. */
static void check_against(const struct model *model, struct bytes capture) {
    const prof_capture *totals;
    prof_reader *reader;
    assert_ok(prof_reader_open_memory(&reader, capture.data, capture.size, NULL));
    for (const prof_event *event; (event = prof_reader_next(reader));) {
        if (event->kind == PROF_EVENT_END && event->cause == PROF_CAUSE_NONE)
            assert_int_equal(event->time_ns, model->end_of[event->begin_ns]);
        if (event->kind == PROF_EVENT_COUNTER)
            assert_int_equal(event->time_ns, event->value.as.u);
    }
    totals = prof_reader_capture(reader);
    assert_int_equal(totals->state, PROF_CAPTURE_COMPLETE);
    assert_int_equal(totals->earlier_events + totals->events + totals->lost, model->emitted);
    prof_reader_close(reader);
}

static struct bytes run_program(struct model *model, uint64_t seed, bool wait, uint64_t history) {
    const struct allocator heap = {0};
    const struct clock clock = {"steps", false, read_step, read_step, read_step};
    struct collector *collector = until_teardown(calloc(1, sizeof *collector));
    struct region *region;
    struct dump_request request = {collector, site_definitions(),
                                   &heap,     &(struct log){PROF_LOG_WARN, log_to_test, NULL},
                                   0,         NULL};
    /* Until the collector starts, drops are certain. */
    const uint64_t collector_step = wait ? 1 : 1000;
    struct bytes capture = {0};
    step = 0;
    assert_int_equal(region_create(&region, &(struct sizes){MIN_RING_BYTES, 64 * KIB, history, 0},
                                   clock, &(struct setup){0}, NULL),
                     0);
    region->wait = wait;
    assert_int_equal(recorder_load(), 0);
    assert_true(collector_open(collector, region, site_definitions(), MILLISECOND, SECOND, &heap));
    recorder_start(region, false, text_of(""));
    while (FETCH_ADD(&step, 1) < STEPS) {
        if (step == collector_step)
            assert_int_equal(collector_start(collector), 0);
        take_step(model, &seed);
        if (step > collector_step && random_below(&seed, 400) == 0) {
            assert_ok(dump_to_callback(&request, append_bytes, &capture));
            check_against(model, capture);
            capture.size = 0;
        }
    }
    assert_ok(dump_to_callback(&request, append_bytes, &capture));
    assert_true(recorder_stop());
    collector_stop(collector);
    collector_close(collector, &heap);
    region_release(region);
    until_teardown(capture.data);
    return capture;
}

static void check_programs(bool wait) {
    for (uint64_t seed = 1; seed <= scaled(12, 40); seed++) {
        struct model *model = until_teardown(calloc(1, sizeof *model));
        const struct bytes capture = run_program(model, seed, wait, 8 * MIB);
        const struct summary summary = summarize(capture);
        check_against(model, capture);
        assert_in_range(summary.ends[PROF_CAUSE_LEFT_OPEN], wait ? model->forgotten : 1,
                        model->forgotten);
        assert_int_equal(summary.capture.lost == 0, wait);
        assert_in_range(summary.ends[PROF_CAUSE_NONE], wait ? model->clean_blocks : 1000,
                        model->clean_blocks);
    }
}

TEST(pauses_cost_only_the_blocks_that_they_touch) {
    check_programs(true);
}

TEST(drops_never_give_a_block_another_blocks_end) {
    check_programs(false);
}

TEST(a_wrapped_history_has_the_latest_events_as_they_were) {
    for (uint64_t seed = 1; seed <= scaled(8, 30); seed++) {
        struct model *model = until_teardown(calloc(1, sizeof *model));
        const struct bytes capture = run_program(model, seed, seed % 2, 16 * KIB);
        const struct summary summary = summarize(capture);
        check_against(model, capture);
        assert_true(summary.capture.earlier_events > 0 && summary.ends[PROF_CAUSE_NONE] > 100);
    }
}

RUN_TESTS(CASE(pauses_cost_only_the_blocks_that_they_touch),
          CASE(drops_never_give_a_block_another_blocks_end),
          CASE(a_wrapped_history_has_the_latest_events_as_they_were))
