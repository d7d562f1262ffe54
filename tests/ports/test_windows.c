/* What is Windows's own: paths, thread-local storage, the black box and the DLL. */
#include "../support.h"

#include <windows.h>

#define FOLDER     \
    "donn\xc3\xa9" \
    "es \xe6\x97\xa5\xe6\x9c\xac"
#define WIDE_FOLDER L"donn\u00e9es \u65e5\u672c"

static struct result run_with(const wchar_t *name, const wchar_t *value, const char *command) {
    struct result result;
    assert_true(SetEnvironmentVariableW(name, value));
    result = shell(command);
    assert_true(SetEnvironmentVariableW(name, NULL));
    return result;
}

static const char *events_in(const char *path) {
    const struct result result = shell(formatted("prof events \"%s\"", path));
    assert_int_equal(result.status, 0);
    return result.out;
}

TEST(paths_are_utf_8_in_calls_variables_and_arguments) {
    assert_true(CreateDirectoryW(WIDE_FOLDER, NULL));
    assert_ok(try_start((prof_config){.output = FOLDER "\\stream.prof"}));
    PROF_MARK("here");
    for (int again = 0; again < 2; again++)
        assert_ok(prof_dump(FOLDER "/dump.prof"));
    assert_int_equal(prof_dump("not utf-8 \xff.prof"), PROF_ERR_IO);
    assert_ok(prof_stop());
    assert_int_equal(run_with(L"prof_output", WIDE_FOLDER L"\\child.prof", "subject").status, 7);
    assert_int_equal(count_files(FOLDER "\\*.prof*"), 3);
    assert_contains(events_in(FOLDER "\\stream.prof"), "here");
    assert_contains(events_in(FOLDER "\\dump.prof"), "here");
    assert_contains(events_in(FOLDER "\\child.prof"), "last mark");
    assert_int_equal(
        shell("prof export \"" FOLDER "/dump.prof\" --to chrome -o \"" FOLDER "/a.json\"").status,
        0);
    assert_int_equal(count_files(FOLDER "\\a.json"), 1);
}

static DWORD WINAPI record_a_block(void *unused) {
    (void)unused;
    SetLastError(1234);
    { PROF_BLOCK("short life"); }
    return GetLastError();
}

TEST(threads_that_end_give_their_rings_back_and_keep_their_last_error) {
    enum { THREADS = 600 };
    struct summary summary;
    assert_ok(try_start((prof_config){
        .ring_bytes = 64 << 10, .ring_pool_bytes = 1 << 20, .overflow = PROF_OVERFLOW_WAIT}));
    for (int i = 0; i < THREADS; i++) {
        HANDLE thread = CreateThread(NULL, 0, record_a_block, NULL, 0, NULL);
        DWORD error = 0;
        WaitForSingleObject(thread, INFINITE);
        assert_true(GetExitCodeThread(thread, &error) && CloseHandle(thread));
        assert_int_equal(error, 1234);
    }
    summary = summarize(dump());
    assert_int_equal(summary.capture.lost, 0);
    assert_int_equal(summary.ends[PROF_CAUSE_NONE], THREADS);
}

TEST(the_fast_path_finds_the_thread_in_its_environment_block) {
    start();
    PROF_MARK("first");
    assert_non_null(prof_impl_self());
}

TEST(a_killed_program_leaves_a_box_and_a_clean_one_does_not) {
    WIN32_FIND_DATAA box;
    HANDLE search;
    assert_int_equal(run_with(L"PROF_BLACKBOX", L"boxes", "subject").status, 7);
    assert_int_equal(count_files("boxes\\*.box"), 0);
    assert_int_equal(run_with(L"PROF_BLACKBOX", L"boxes", "subject die").status, 9);
    search = FindFirstFileA("boxes\\*.box", &box);
    assert_true(search != INVALID_HANDLE_VALUE && FindClose(search));
    assert_int_equal(shell(formatted("prof recover boxes\\%s -o dead.prof", box.cFileName)).status,
                     0);
    assert_string_equal(transcript(read_whole_file("dead.prof")), "last block{ !last mark }open");
}

TEST(a_running_program_is_recovered_by_its_id) {
    assert_ok(try_start((prof_config){.blackbox = true}));
    PROF_MARK("alive");
    assert_int_equal(
        shell(formatted("prof recover %lu -o live.prof", GetCurrentProcessId())).status, 0);
    assert_string_equal(transcript(read_whole_file("live.prof")), "!alive");
    assert_ok(prof_stop());
    assert_int_not_equal(
        shell(formatted("prof recover %lu -o gone.prof", GetCurrentProcessId())).status, 0);
}

TEST(a_program_and_its_plug_ins_share_the_dlls_capture) {
    const struct result result = run_with(L"PROF_OUTPUT", L"all.prof", "host 2 plugin.dll");
    const struct bytes capture = read_whole_file("all.prof");
    assert_string_equal(result.err, "");
    assert_int_equal(summarize(capture).capture.state, PROF_CAPTURE_COMPLETE);
    assert_string_equal(transcript(capture),
                        "host{ plugin{ } !plugin unloads } host{ plugin{ } !plugin unloads }");
}

TEST(a_program_ends_with_its_last_thread) {
    assert_int_equal(run_with(L"PROF_OUTPUT", L"a.prof", "subject main-exits").status, 0);
    assert_int_equal(summarize(read_whole_file("a.prof")).capture.state, PROF_CAPTURE_COMPLETE);
}

TEST(a_trigger_writes_a_dump) {
    assert_ok(try_start((prof_config){.dump_after_ns = PROF_OFF}));
    PROF_MARK("cause");
    assert_ok(prof_trigger("test"));
    assert_ok(prof_stop());
    assert_int_equal(count_files("*.prof"), 1);
}

TEST(usage_is_recorded) {
    json_t *counters;
    assert_ok(try_start((prof_config){.output = "usage.prof", .usage_ns = 1000000}));
    PROF_MARK("first");
    assert_ok(prof_stop());
    counters = json_object_get(shell_json("prof stats usage.prof --json"), "counters");
    assert_true(integer_at(row_named(counters, "resident memory"), "last") > 100000);
}

/* On Windows itself they are either recorded or denied. */
TEST(under_wine_the_session_cannot_be_opened_and_recording_goes_on) {
    char advice[256];
    if (!GetProcAddress(GetModuleHandleA("ntdll.dll"), "wine_get_version"))
        skip();
    assert_ok(try_start((prof_config){.switches = PROF_SWITCHES_ON}));
    assert_int_equal(prof_switches_status(advice, sizeof advice), PROF_ERR_SYSTEM);
    assert_contains(advice, "OpenTrace");
    assert_contains(logged(), "OpenTrace");
    PROF_MARK("goes on");
    assert_string_equal(transcript(dump()), "!goes on");
}

RUN_TESTS(CASE(paths_are_utf_8_in_calls_variables_and_arguments),
          CASE(threads_that_end_give_their_rings_back_and_keep_their_last_error),
          CASE(the_fast_path_finds_the_thread_in_its_environment_block),
          CASE(a_killed_program_leaves_a_box_and_a_clean_one_does_not),
          CASE(a_running_program_is_recovered_by_its_id),
          CASE(a_program_and_its_plug_ins_share_the_dlls_capture),
          CASE(a_program_ends_with_its_last_thread), CASE(a_trigger_writes_a_dump),
          CASE(usage_is_recorded),
          CASE(under_wine_the_session_cannot_be_opened_and_recording_goes_on))
