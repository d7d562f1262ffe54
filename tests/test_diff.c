/* prof diff, on fake time with seeded noise: in each call, in each block of a run, and in a whole
 * run. */
#include "fake_time.h"
#include "support.h"

#include <sys/stat.h>

#define BLOCKS 12

static uint64_t seed = 7;

static uint64_t varied(uint64_t ns, uint32_t percent) {
    return ns *
           (1000 - 10 * percent + random_below(&seed, 10 * percent + 1) +
            random_below(&seed, 10 * percent + 1)) /
           1000;
}

/* "block 3" takes so many percent, and is called so often in a frame. */
static void record_side(const char *folder, uint64_t percent, int calls) {
    mkdir(folder, 0700);
    for (int run = 0; run < 5; run++) {
        const uint64_t level = varied(10000, 15);
        uint64_t ns[BLOCKS];
        for (unsigned block = 0; block < BLOCKS; block++)
            ns[block] = varied(level * (block + 1) * (block == 3 ? percent : 100) / 100, 4);
        start();
        for (int step = 0; step <= 30 * BLOCKS; step++) {
            const int block = step % BLOCKS;
            if (!block)
                PROF_FRAME();
            for (int call = 0; call < (block == 3 ? calls : 1); call++) {
                PROF_BLOCK_NAMED(formatted(block ? "block %d" : "a|b *<i>", block));
                fake_time_pass(varied(ns[block], 30));
            }
        }
        assert_ok(prof_dump(formatted("%s/%d.prof", folder, run)));
        assert_ok(prof_stop());
    }
}

static const char *verdict_on(json_t *diff, const char *name) {
    return string_at(row_named(json_object_get(diff, "blocks"), name), "verdict");
}

TEST(noise_is_rarely_flagged_and_a_fifth_more_nearly_always) {
    const unsigned trials = scaled(4, 20);
    unsigned false_alarms = 0;
    unsigned misses = 0;
    for (unsigned trial = 0; trial < trials; trial++) {
        record_side("a", 100, 1);
        record_side("b", 100, 1);
        record_side("c", 120, 1);
        false_alarms += integer_at(shell_json("prof diff a b --json"), "changed") != 0;
        misses += strcmp(verdict_on(shell_json("prof diff a c --json"), "block 3"), "slower") != 0;
    }
    assert_in_range(false_alarms, 0, 1);
    assert_in_range(misses, 0, 1);
}

TEST(only_a_change_for_the_worse_fails) {
    record_side("a", 100, 1);
    record_side("b", 200, 1);
    record_side("c", 100, 2);
    assert_int_equal(shell("prof diff a b").status, 0);
    assert_int_equal(shell("prof diff a/*.prof --vs b/*.prof --fail").status, 1);
    assert_int_equal(shell("prof diff a b --fail --threshold 150%").status, 0);
    assert_int_equal(shell("prof diff b a --fail").status, 0);
    assert_string_equal(verdict_on(shell_json("prof diff b a --json"), "block 3"), "faster");
    assert_string_equal(verdict_on(shell_json("prof diff a c --json"), "block 3"), "more_calls");
    assert_contains(shell("prof diff a b --markdown").out, "a\\|b \\*\\<i\\>");
}

TEST(too_little_evidence_is_no_verdict) {
    record_side("a", 100, 1);
    assert_contains(shell("prof diff a/0.prof a/1.prof").out, "one run a side cannot tell");
    assert_int_equal(shell("prof diff a/0.prof a/1.prof --fail").status, 2);
    assert_contains(shell("prof diff a/0.prof a/0.prof --vs a/1.prof a/2.prof").err, "twice");
    assert_int_equal(shell("cp -r a b; truncate -s 600 b/0.prof; prof diff a b --fail").status, 1);
    assert_int_equal(shell("prof diff a b --fail --allow-loss").status, 0);
    assert_int_equal(shell("prof diff a a --series missing").status, 2);
    assert_int_equal(shell("prof diff a missing").status, 3);
}

RUN_TESTS(CASE(noise_is_rarely_flagged_and_a_fifth_more_nearly_always),
          CASE(only_a_change_for_the_worse_fails), CASE(too_little_evidence_is_no_verdict))
