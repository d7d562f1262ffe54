/* Categories, muting and levels: what is left out leaves the rest as it was. */
#define PROF_LEVEL 1
#include "support.h"

static void start_with_all_on(void) {
    assert_ok(prof_category_enable("*", true));
    start();
}

static void one_of_each(void) {
    PROF_MARK("ai", "AI");
    PROF_MARK("audio", "audio");
    PROF_MARK("net", "net code");
    PROF_MARK("none");
}

TEST(a_block_that_is_off_takes_its_end_and_arguments_with_it) {
    start_with_all_on();
    assert_ok(prof_category_enable("fine", false));
    PROF_BEGIN("outer");
    PROF_BEGIN("bare", "fine");
    PROF_ARG("hidden", 1);
    PROF_END();
    {
        PROF_BLOCK("scoped", "fine");
        PROF_BLOCK_NAMED("named", "fine");
        PROF_BEGIN("inner");
        PROF_ARG("inner's", 2);
        PROF_NEXT("next", "fine");
        PROF_NEXT("last");
        PROF_END();
        PROF_ARG_TEXT("hidden", "too");
        prof_color(1);
    }
    PROF_ARG("outer's", 3);
    PROF_END();
    assert_string_equal(transcript(dump()),
                        "outer{ inner{ @inner's=2 }@inner's=2 last{ } @outer's=3 }@outer's=3");
    assert_int_equal(summarize(dump()).capture.events, 8);
}

TEST(a_block_that_has_begun_ends_as_it_began) {
    start_with_all_on();
    PROF_BEGIN("began on", "switched");
    prof_category_enable("switched", false);
    PROF_BEGIN("began off", "switched");
    prof_category_enable(" Switched ", true);
    PROF_END();
    PROF_MARK("between", "switched");
    PROF_END();
    assert_string_equal(transcript(dump()), "began on{ !between }");
}

#undef PROF_CATEGORY
#define PROF_CATEGORY "file"
static void in_a_file_with_a_category(void) {
    PROF_FUNCTION();
    PROF_COUNTER("count", 1);
    PROF_MESSAGE(PROF_LOG_INFO, "text");
    PROF_BLOCK_BETWEEN("late", prof_now() - 1, prof_now() + 1000000);
    PROF_MARK("own", "other");
    PROF_SPAN_BEGIN("span", 1);
    prof_span_end(1);
}
#undef PROF_CATEGORY
#define PROF_CATEGORY ""

TEST(a_file_has_a_default_category) {
    start_with_all_on();
    prof_category_enable("file", false);
    in_a_file_with_a_category();
    prof_mark(prof_define("bound", NULL, 0, "file", 0), PROF_SCOPE_THREAD);
    assert_string_equal(transcript(dump()), "!own span:span spanned:span");
}

TEST(a_list_of_categories_is_read_as_people_type_it) {
    static const char *const cases[][2] = {{"ai", "!ai !none"},
                                           {" Audio , AI,", "!ai !audio !none"},
                                           {"\"net code\";ai", "!ai !net !none"},
                                           {"-ai", "!audio !net !none"},
                                           {"- ai, !audio", "!net !none"},
                                           {"*,-net code", "!ai !audio !none"},
                                           {"none", "!none"},
                                           {"ALL", "!ai !audio !net !none"},
                                           {"-*,+audio", "!audio !none"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_ok(try_start((prof_config){.categories = cases[i][0]}));
        one_of_each();
        assert_string_equal(transcript(dump()), cases[i][1]);
        prof_stop();
    }
    assert_string_equal(logged(), "");
    assert_ok(try_start((prof_config){.categories = "ai audio", .frame_series = "tik"}));
    prof_stop();
    assert_contains(logged(), "warn: PROF_CATEGORIES names \"ai audio\", but no code");
    assert_contains(logged(), "warn: PROF_FRAME_SERIES is \"tik\", but no frame");
    assert_int_equal(try_start((prof_config){.categories = formatted("a%800s", "b")}),
                     PROF_ERR_INVALID);
}

static void *muted_worker(void *unused) {
    prof_mute(true);
    PROF_BLOCK("muted");
    PROF_MARK("muted");
    return unused;
}

TEST(muting_is_for_one_thread_or_scope_and_is_restored) {
    start_with_all_on();
    on_another_thread(muted_worker, NULL);
    PROF_BEGIN("before");
    {
        PROF_MUTE();
        PROF_BEGIN("muted");
        { PROF_MUTE(); }
        PROF_COUNTER("muted", 1);
        PROF_END();
        PROF_END();
        PROF_FRAME();
        PROF_BEGIN("outlasts the muting");
    }
    PROF_MARK("after");
    PROF_END();
    assert_false(prof_mute(false));
    assert_string_equal(transcript(dump()), "before{ } frame:open !after");
    assert_int_equal(summarize(dump()).capture.thread_count, 1);
}

TEST(what_follows_from_a_muted_event_is_no_misuse) {
    start_with_all_on();
    prof_mute(true);
    PROF_SPAN_BEGIN("span", 1);
    PROF_LOCK_ACQUIRED("lock", "address");
    prof_mute(false);
    prof_lock_released("address");
    prof_span_end(1);
    assert_string_equal(transcript(dump()), "spanned::open");
}

TEST(what_began_before_the_muting_still_ends) {
    start_with_all_on();
    PROF_SPAN_BEGIN("span", 1);
    PROF_LOCK_ACQUIRED("lock", "address");
    PROF_WAIT_SIGNAL("wait", 1);
    {
        PROF_MUTE();
        PROF_WAIT_LOCK("muted", "other");
        PROF_LOCK_ACQUIRED("muted", "other");
        prof_lock_released("other");
        prof_wait_end();
        prof_lock_released("address");
        prof_span_end(1);
    }
    assert_string_equal(transcript(dump()),
                        "span:span lock:lock wait:wait woke:wait unlock:lock spanned:span");
}

static int evaluations;

TEST(a_level_removes_fine_macros) {
    start_with_all_on();
    {
        PROF_AT_LEVEL(1, PROF_BLOCK("coarse", "category"));
        PROF_AT_LEVEL(2, PROF_BLOCK("fine"));
        PROF_AT_LEVEL(3, PROF_COUNTER("finest", ++evaluations));
    }
    assert_string_equal(transcript(dump()), "coarse{ }");
    assert_int_equal(evaluations, 0);
}

/* ---- Against a model ---- */

struct model {
    uint64_t seed;
    bool is_off, is_muted;
    int left;
    FILE *expected;
};

/* NOLINTBEGIN(misc-no-recursion) */
static void nest_at_random(struct model *model, int depth, bool parent_is_shown);

static void run_inside(struct model *model, int depth, bool is_shown) {
    (void)fputs(is_shown ? " b{" : "", model->expected);
    nest_at_random(model, depth + 1, is_shown);
    (void)fputs(is_shown ? " }" : "", model->expected);
}

static void nest_at_random(struct model *model, int depth, bool parent_is_shown) {
    while (model->left-- > 0 && (!depth || random_below(&model->seed, depth < 45 ? 8 : 1))) {
        const uint32_t choice = random_below(&model->seed, 7);
        const bool is_shown = !model->is_muted && (choice == 3 || !model->is_off);
        if (choice == 0) {
            PROF_BEGIN("b", "model");
            run_inside(model, depth, is_shown);
            PROF_END();
        } else if (choice == 1) {
            PROF_BLOCK("b", "model");
            run_inside(model, depth, is_shown);
        } else if (choice == 2) {
            PROF_BLOCK_NAMED("b", "model");
            run_inside(model, depth, is_shown);
        } else if (choice == 3) {
            PROF_BEGIN("b");
            run_inside(model, depth, is_shown);
            PROF_END();
        } else if (choice == 4) {
            prof_job(1);
            (void)fputs(parent_is_shown && !model->is_muted ? " job:b" : "", model->expected);
        } else if (!random_below(&model->seed, 8)) {
            model->is_off ^= choice == 5;
            model->is_muted ^= choice == 6;
            prof_category_enable("model", !model->is_off);
            prof_mute(model->is_muted);
        }
    }
}
/* NOLINTEND(misc-no-recursion) */

TEST(any_nesting_of_shown_and_hidden_blocks_reads_as_the_model_says) {
    for (uint64_t seed = 0; seed < scaled(30, 300); seed++) {
        const char *expected;
        struct model model = {seed, false, false, 3000, begin_text()};
        prof_category_enable("*", true);
        assert_ok(try_start((prof_config){.ring_bytes = 4096, .overflow = PROF_OVERFLOW_WAIT}));
        PROF_BEGIN("b");
        run_inside(&model, -1, true);
        PROF_END();
        prof_mute(false);
        expected = end_text(model.expected);
        assert_string_equal(transcript(dump()), expected + 1);
        prof_stop();
    }
}

/* It uses up the process's categories. */
TEST(categories_past_the_limit_follow_the_star) {
    prof_status status = PROF_OK;
    int count = 0;
    start_with_all_on();
    while (status == PROF_OK)
        status = prof_category_enable(formatted("category %d", count++), false);
    assert_in_range(count, 230, 255);
    assert_int_equal(prof_category_enable(" ", true), PROF_ERR_INVALID);
    for (int i = 0; i < 2; i++) {
        PROF_COUNTER("round", i);
        PROF_MARK("mark", "one too many");
        prof_category_enable("*", false);
    }
    assert_string_equal(transcript(dump()), "round=0 !mark round=1");
}

RUN_TESTS(CASE(a_block_that_is_off_takes_its_end_and_arguments_with_it),
          CASE(a_block_that_has_begun_ends_as_it_began), CASE(a_file_has_a_default_category),
          CASE(a_list_of_categories_is_read_as_people_type_it),
          CASE(muting_is_for_one_thread_or_scope_and_is_restored),
          CASE(what_follows_from_a_muted_event_is_no_misuse),
          CASE(what_began_before_the_muting_still_ends), CASE(a_level_removes_fine_macros),
          CASE(any_nesting_of_shown_and_hidden_blocks_reads_as_the_model_says),
          CASE(categories_past_the_limit_follow_the_star))
