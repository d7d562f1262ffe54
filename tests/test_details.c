/* What a block, a mark, a counter, a frame, a thread and a capture can carry. */
#include "support.h"

#include <math.h>
#include <signal.h>

#define MAX_TEXT 2048

TEST(arguments_and_a_colour_go_to_the_innermost_block) {
    char text[] = "copied";
    start();
    {
        PROF_BLOCK("outer");
        PROF_ARG("signed", -3);
        {
            PROF_BLOCK("inner");
            PROF_ARG("unsigned", UINT64_MAX);
            PROF_ARG("real", 0.5F);
            PROF_ARG_TEXT("whole", text);
            PROF_ARG_TEXT_N("part", text, 4);
            text[0] = 'X';
        }
        PROF_ARG("signed", 4);
        prof_color(0xff123456);
    }
    assert_string_equal(transcript(dump()),
                        "outer{ @signed=-3 inner{ @unsigned=18446744073709551615u @real=0.5d "
                        "@whole='copied' @part='copi' "
                        "}@unsigned=18446744073709551615u@real=0.5d@whole='copied'@part='copi' "
                        "@signed=4 #123456 }@signed=4#123456");
}

TEST(a_site_has_its_category_and_colour) {
    struct found found;
    start();
    {
        PROF_BLOCK("literal", "physics", 0x33aa55);
        PROF_BLOCK_NAMED("made", "script", 0x010203);
    }
    found = find_event(dump(), PROF_EVENT_END, "literal");
    assert_string_equal(found.site->category, "physics");
    assert_int_equal(found.site->color, 0x33aa55);
    found = find_event(dump(), PROF_EVENT_END, "made");
    assert_string_equal(found.site->category, "script");
    assert_int_equal(found.site->color, 0x010203);
    assert_string_equal(found.site->file, __FILE__);
}

/* Every length meets every place in the smallest ring, its end included. */
TEST(text_of_any_length_comes_back_whole) {
    char *letters = formatted("%*s", 2 * MAX_TEXT, "");
    uint64_t seed = 1;
    size_t size = 1;
    prof_reader *reader;
    struct bytes capture;
    for (size_t i = 0; letters[i]; i++)
        letters[i] = (char)('a' + random_below(&seed, 26));
    assert_ok(try_start((prof_config){.ring_bytes = 4096, .overflow = PROF_OVERFLOW_WAIT}));
    for (size_t i = 1; i <= MAX_TEXT; i++) {
        PROF_BLOCK_NAMED_N(letters + i, i);
        PROF_MESSAGE_N(PROF_LOG_INFO, letters, i);
    }
    capture = dump();
    assert_ok(prof_reader_open_memory(&reader, capture.data, capture.size, NULL));
    for (const prof_event *event; (event = prof_reader_next(reader));) {
        const bool is_message = event->kind == PROF_EVENT_MESSAGE;
        const char *text =
            is_message ? event->detail->text : prof_reader_site(reader, event->site)->name;
        assert_int_equal(strlen(text), size);
        assert_memory_equal(text, is_message ? letters : letters + size, size);
        size += event->kind == PROF_EVENT_END;
    }
    prof_reader_close(reader);
    assert_int_equal(size, MAX_TEXT + 1);
}

TEST(misuse_is_counted_and_spoils_nothing) {
    const char *long_name = formatted("%*s\xe2\x82\xac", MAX_TEXT - 1, "");
    start();
    PROF_ARG("outside", 1);
    {
        PROF_BLOCK("sound");
        const prof_handle unknown = prof_begin(123456);
        PROF_ARG("of the unknown", 1);
        prof_end(unknown);
        prof_counter_int(0, 1);
        { PROF_BLOCK_NAMED(NULL); }
        { PROF_BLOCK_NAMED(long_name); }
        { PROF_BLOCK_NAMED_N(NULL, 0); }
        PROF_MESSAGE((prof_log_level)77, NULL);
        PROF_MARK_FOR((prof_scope)9, "mark");
        PROF_BLOCK_BETWEEN("backwards", 2, 1);
        PROF_BLOCK_BETWEEN("wall clock", UINT64_C(1) << 60, UINT64_C(1) << 60);
    }
    assert_string_equal(
        transcript(dump()),
        formatted(
            "@outside=1 misuse:block sound{ misuse:site misuse:site misuse:null (null){ } "
            "misuse:long %.*s{ } (run-time name){ } "
            "misuse:value misuse:null log4'(null)' misuse:value !mark misuse:value misuse:value }",
            MAX_TEXT - 1, long_name));
    assert_int_equal(summarize(dump()).capture.misuses, 10);
}

TEST(a_block_keeps_64_arguments) {
    struct bytes capture;
    start();
    PROF_BEGIN("many");
    for (int i = 0; i < 65; i++)
        prof_arg_int(prof_define(formatted("%d", i), NULL, 0, NULL, 0), i);
    PROF_END();
    capture = dump();
    assert_int_equal(find_event(capture, PROF_EVENT_END, "many").detail->arg_count, 64);
    assert_int_equal(find_event(capture, PROF_EVENT_MISUSE, "64").detail->misuse,
                     PROF_MISUSE_MANY_ARGS);
}

/* ---- Names made at run time ---- */

static void keep_name(void *names, const char *name, const char *file, uint32_t line) {
    assert_true(line && *file && append_bytes(names, name, strlen(name)));
}

TEST(an_open_block_keeps_its_run_time_name_when_the_history_wraps) {
    struct bytes names = {0};
    assert_ok(try_start((prof_config){.history_bytes = 65536, .overflow = PROF_OVERFLOW_WAIT}));
    { PROF_BLOCK_NAMED("over"); }
    PROF_BLOCK_NAMED("level 3;");
    PROF_BLOCK("plain;");
    PROF_BLOCK_NAMED("door.png");
    record_noise(50000);
    assert_contains(transcript(dump()), "^level 3;{ ^plain;{ ^door.png{ ");
    assert_ok(prof_open_blocks(keep_name, &names));
    assert_string_equal(until_teardown(names.data), "level 3;plain;door.png");
}

/* ---- Other events ---- */

TEST(a_block_after_the_fact_has_the_times_that_were_taken) {
    const uint64_t before_start = prof_now();
    uint64_t now;
    struct found found;
    start();
    now = prof_now();
    PROF_BLOCK_BETWEEN("child", now + 100, now + 400);
    PROF_BLOCK_BETWEEN("parent", now, now + 1000);
    PROF_BLOCK_BETWEEN("early", before_start, now);
    assert_string_equal(transcript(dump()), "late:child late:parent late:early:open");
    found = find_event(dump(), PROF_EVENT_LATE_BLOCK, "parent");
    assert_int_equal(found.event->duration_ns, 1000);
    assert_int_equal(found.event->self_ns, 700);
    assert_int_equal(found.event->begin_ns,
                     find_event(dump(), PROF_EVENT_LATE_BLOCK, "early").event->duration_ns);
}

TEST(marks_have_a_scope_and_messages_a_level) {
    start();
    PROF_MARK_FOR(PROF_SCOPE_THREAD, "thread");
    PROF_MARK_FOR(PROF_SCOPE_PROCESS, "process");
    PROF_MARK_FOR(PROF_SCOPE_GLOBAL, "global", "category");
    PROF_MESSAGE(PROF_LOG_ERROR, "bad");
    PROF_MESSAGE_N(PROF_LOG_DEBUG, "fine print", 4);
    assert_string_equal(transcript(dump()), "!thread !!process !!!global log2'bad' log5'fine'");
}

TEST(a_unit_holds_for_every_counter_of_its_name) {
    const prof_site_id early = prof_define_counter("heap", "bytes", 0);
    struct bytes capture;
    start();
    PROF_COUNTER("heap", 1);
    PROF_COUNTER("plain", 2);
    prof_counter_uint(early, 3);
    prof_counter_double(prof_define_counter(formatted("pool %d", 7), NULL, -2.5), 4.5);
    capture = dump();
    assert_string_equal(transcript(capture), "heap=1 plain=2 heap=3u pool 7=4.5d");
    assert_string_equal(find_event(capture, PROF_EVENT_COUNTER, "heap").site->unit, "bytes");
    assert_true(find_event(capture, PROF_EVENT_COUNTER, "heap").site->minimum == 0);
    assert_true(find_event(capture, PROF_EVENT_COUNTER, "pool 7").site->minimum == -2.5);
    assert_true(isnan(find_event(capture, PROF_EVENT_COUNTER, "plain").site->minimum));
    assert_int_equal(prof_define_counter("heap", "bytes", 0), early);
}

TEST(each_series_of_frames_has_its_own_numbers) {
    start();
    PROF_FRAME();
    PROF_FRAME_OF("tick ");
    PROF_FRAME_OF("tick ");
    PROF_FRAME();
    prof_pause();
    prof_resume();
    prof_frame(prof_define("tick ", NULL, 0, NULL, 0));
    assert_string_equal(transcript(dump()),
                        "frame:open tick frame:open tick frame frame pause resume tick frame:cut");
    assert_ok(prof_dump("series.prof"));
    assert_string_equal(
        shell("prof events --json series.prof | grep -o '\"frame\": .' | tr -dc 0-9").out, "00112");
}

TEST(series_past_the_limit_are_lost) {
    start();
    for (int i = 0; i < 40; i++)
        prof_frame(prof_define(formatted("series %d", i), NULL, 0, NULL, 0));
    assert_int_equal(summarize(dump()).kinds[PROF_EVENT_FRAME], 32);
    assert_int_equal(summarize(dump()).lost[PROF_CAUSE_LIMIT], 8);
}

/* ---- Threads and metadata ---- */

static void *grouped_worker(void *unused) {
    assert_ok(prof_thread_group("workers", -2, true));
    assert_ok(prof_thread_name("w"));
    PROF_MARK("here");
    return unused;
}

TEST(a_thread_has_a_group_an_order_and_a_hidden_flag) {
    const prof_thread *thread;
    struct found found;
    start();
    on_another_thread(grouped_worker, NULL);
    found = find_event(dump(), PROF_EVENT_MARK, "here");
    thread = prof_reader_thread(found.reader, found.event->thread);
    assert_string_equal(thread->name, "w");
    assert_string_equal(thread->group, "workers");
    assert_int_equal(thread->order, -2);
    assert_true(thread->hidden);
}

static const char *metadata_of(const char *path) {
    return until_teardown(
        json_dumps(json_object_get(shell_json(formatted("prof info --json %s", path)), "metadata"),
                   JSON_SORT_KEYS));
}

static int die_with_metadata(void *unused) {
    (void)unused;
    return prof_metadata("build", "1.2") ||
           try_start((prof_config){.blackbox_dir = "boxes", .interval_ns = 60000000000}) ||
           prof_metadata("level", "last") || raise(SIGKILL);
}

TEST(metadata_outlasts_the_history_and_the_process) {
    assert_ok(prof_metadata("build", "1.2"));
    assert_ok(prof_metadata("gone", "soon"));
    assert_ok(try_start((prof_config){
        .history_bytes = 65536, .overflow = PROF_OVERFLOW_WAIT, .hitch_ns = 33000000}));
    assert_ok(prof_metadata("level", "one"));
    assert_ok(prof_metadata("level", "two"));
    assert_ok(prof_metadata("gone", NULL));
    record_noise(50000);
    assert_ok(prof_flush());
    record_noise(50000);
    assert_ok(prof_dump("wrapped.prof"));
    assert_string_equal(metadata_of("wrapped.prof"), "{\"build\": \"1.2\", \"level\": \"two\"}");
    assert_contains(shell("prof info wrapped.prof").out, "PROF_HISTORY=64K PROF_RING=4M");
    assert_contains(shell("prof info wrapped.prof").out, "PROF_HITCH=33ms");
    prof_stop();
    prof_metadata("build", NULL);
    prof_metadata("level", NULL);
    assert_int_equal(outcome_of(fork_to(die_with_metadata, NULL)), 128 + SIGKILL);
    shell("prof recover boxes -o death.prof");
    assert_string_equal(metadata_of("death.prof"), "{\"build\": \"1.2\", \"level\": \"last\"}");
}

TEST(metadata_past_a_limit_is_refused) {
    assert_int_equal(prof_metadata(NULL, "x"), PROF_ERR_INVALID);
    assert_int_equal(prof_metadata("", "x"), PROF_ERR_INVALID);
    assert_int_equal(prof_metadata(formatted("%64s", "k"), "x"), PROF_ERR_INVALID);
    assert_int_equal(prof_metadata("0", formatted("%256s", "")), PROF_ERR_INVALID);
    for (int i = 0; i <= 64; i++)
        assert_int_equal(prof_metadata(formatted("%d", i), "x"),
                         i < 64 ? PROF_OK : PROF_ERR_INVALID);
    for (int i = 0; i <= 64; i++)
        assert_ok(prof_metadata(formatted("%d", i), NULL));
}

RUN_TESTS(CASE(arguments_and_a_colour_go_to_the_innermost_block),
          CASE(a_site_has_its_category_and_colour), CASE(text_of_any_length_comes_back_whole),
          CASE(misuse_is_counted_and_spoils_nothing), CASE(a_block_keeps_64_arguments),
          CASE(an_open_block_keeps_its_run_time_name_when_the_history_wraps),
          CASE(a_block_after_the_fact_has_the_times_that_were_taken),
          CASE(marks_have_a_scope_and_messages_a_level),
          CASE(a_unit_holds_for_every_counter_of_its_name),
          CASE(each_series_of_frames_has_its_own_numbers), CASE(series_past_the_limit_are_lost),
          CASE(a_thread_has_a_group_an_order_and_a_hidden_flag),
          CASE(metadata_outlasts_the_history_and_the_process),
          CASE(metadata_past_a_limit_is_refused))
