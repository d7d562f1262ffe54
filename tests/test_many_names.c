/* More names, made at run time, than the statistics keep apart. */
#include "support.h"

static long peak_kib(void) {
    const char *status = (const char *)read_whole_file("/proc/self/status").data;
    return strtol(strstr(status, "VmHWM:") + strlen("VmHWM:"), NULL, 10);
}

static int record_distinct_names(void *count) {
    const unsigned settled = scaled(400000, 400000);
    char name[32];
    long before = 0;
    if (try_start((prof_config){
            .output = "names.prof", .history_bytes = PROF_OFF, .overflow = PROF_OVERFLOW_WAIT}))
        return 1;
    for (unsigned i = 0; i < *(unsigned *)count; i++) {
        PROF_BLOCK_NAMED_N(name, (size_t)snprintf(name, sizeof name, "entity %09u", i));
        if (i == settled)
            before = peak_kib();
    }
    /* The output's buffer may yet fill. */
    return peak_kib() - before > 32 * 1024 ? 2 : (int)prof_stop();
}

TEST(millions_of_names_keep_the_recorder_and_the_reader_bounded) {
    unsigned count = scaled(500000, 10000000);
    json_t *blocks;
    assert_int_equal(outcome_of(fork_to(record_distinct_names, &count)), 0);
    blocks = json_object_get(shell_json("prof stats --json names.prof"), "blocks");
    assert_int_equal(json_array_size(blocks), 65536 + 1);
    assert_int_equal(integer_at(row_named(blocks, "(other names)"), "count"), count - 65536);
    assert_contains(shell("prof events names.prof | head -140000 | tail -1").out,
                    "text=entity 000069999");
}

TEST(the_tree_has_a_limit_on_paths) {
    json_t *tree;
    json_int_t blocks = 0;
    start();
    for (int i = 0; i < 300 * 300; i++) {
        char name[16];
        PROF_BLOCK_NAMED_N(name, (size_t)snprintf(name, sizeof name, "%d", i % 300));
        PROF_BLOCK_NAMED_N(name, (size_t)snprintf(name, sizeof name, "%d", i / 300));
    }
    assert_ok(prof_dump("tree.prof"));
    tree = json_object_get(shell_json("prof stats --tree --json tree.prof"), "tree");
    assert_int_equal(json_array_size(tree), 65536 + 300);
    for (size_t i = 0; i < json_array_size(tree); i++)
        blocks += integer_at(json_array_get(tree, i), "count");
    assert_int_equal(blocks, 2 * 300 * 300);
    assert_int_equal(integer_at(row_named(tree, "(other paths)"), "depth"), 1);
}

RUN_TESTS(CASE(millions_of_names_keep_the_recorder_and_the_reader_bounded),
          CASE(the_tree_has_a_limit_on_paths))
