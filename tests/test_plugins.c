/* A program and its plug-ins. */
#include "support.h"

static struct result run_host(const char *host, const char *plugins, unsigned rounds) {
    return shell(formatted("p='%s'; PROF_OUTPUT=out.prof PROF_OVERFLOW=wait \"$p\"/host_%s %u "
                           "\"$p\"/libc_%s.so \"$p\"/libcpp_%s.so",
                           PLUGINS, host, rounds, plugins, plugins));
}

static void check_one_capture(const char *host, const char *plugins) {
    const unsigned rounds = scaled(100, 1000);
    const struct result result = run_host(host, plugins, rounds);
    const char *round =
        "host{ c{ } !c unloads } host{ cpp{ cpp inline{ cpp counter=1 } } !cpp unloads }";
    const char *words;
    assert_string_equal(result.err, "");
    assert_int_equal(result.status, 0);
    words = transcript(read_whole_file("out.prof"));
    assert_int_equal(strlen(words) + 1, rounds * (strlen(round) + 1));
    for (size_t i = 0; i < rounds; i++)
        assert_memory_equal(words + i * (strlen(round) + 1), round, strlen(round));
    assert_int_equal(summarize(read_whole_file("out.prof")).capture.site_count, 7);
}

TEST(plugins_use_the_copy_that_the_program_exports) {
    check_one_capture("exported", "exported");
}

TEST(plugins_share_the_shared_library) {
    check_one_capture("shared", "shared");
}

TEST(a_plugins_own_copy_gives_way_to_an_exported_one) {
    check_one_capture("exported", "copied");
}

TEST(a_second_copy_says_what_is_wrong_and_leaves_the_first_alone) {
#ifdef __SANITIZE_THREAD__ /* whose atexit outlives the module that called it */
    skip();
#endif
    const struct result result = run_host("copied", "copied", 1);
    assert_int_equal(result.status, 0);
    assert_contains(result.err, "libc_copied.so each have a copy of libprof");
    assert_string_equal(transcript(read_whole_file("out.prof")), "host{ } host{ }");
}

RUN_TESTS(CASE(plugins_use_the_copy_that_the_program_exports),
          CASE(plugins_share_the_shared_library),
          CASE(a_plugins_own_copy_gives_way_to_an_exported_one),
          CASE(a_second_copy_says_what_is_wrong_and_leaves_the_first_alone))
