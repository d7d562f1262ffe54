/* The exports to Perfetto, folded stacks and CSV, read back and compared with prof stats. */
#include "support.h"

static json_t *blocks_of(const char *file) {
    return json_object_get(shell_json(formatted("prof stats --json %s", file)), "blocks");
}

static void record_nested(void) {
    start();
    for (int i = 0; i < 300; i++) {
        PROF_BLOCK("outer");
        for (int inner = 0; inner < i % 4; inner++) {
            PROF_BLOCK("inner");
            PROF_ARG("index", inner);
        }
    }
    assert_ok(prof_dump("a.prof"));
}

/* ---- Protobuf ---- */

struct message {
    const uint8_t *at, *end;
    uint64_t number; /* of a field that is no message */
};

static uint64_t next_varint(struct message *message) {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        assert_true(message->at < message->end);
        value |= (uint64_t)(*message->at & 127) << shift;
        if (*message->at++ < 128)
            return value;
    }
}

/* Moves past the next field of this number, and gives it; or gives all zero. */
static struct message next_field(struct message *message, unsigned wanted) {
    while (message->at < message->end) {
        const uint64_t key = next_varint(message);
        const uint64_t number = key % 8 == 1 ? 8 : next_varint(message);
        const struct message field = {message->at, message->at + (key % 8 ? number : 0), number};
        assert_true(key % 8 <= 2 && field.end <= message->end);
        message->at = field.end;
        if (key / 8 == wanted)
            return field;
    }
    return (struct message){0};
}

static struct message field_of(struct message message, unsigned wanted) {
    return next_field(&message, wanted);
}

struct slices {
    uint64_t count, total_ns;
};

/* Also checks that each track's slices nest, in the order of time. */
static struct slices slices_named(const char *file, const char *name) {
    const struct bytes trace =
        (shell(formatted("prof export %s --to perfetto -o a.pb", file)), read_whole_file("a.pb"));
    struct track {
        uint64_t ns, depth, names[64], begins[64];
    } *tracks = until_teardown(calloc(256, sizeof *tracks));
    struct message packets = {trace.data, trace.data + trace.size, 0};
    struct slices found = {0};
    uint64_t wanted = UINT64_MAX;
    for (struct message packet; (packet = next_field(&packets, 1)).at;) {
        const struct message event = field_of(packet, 11);
        const uint64_t type = field_of(event, 9).number;
        struct track *track = &tracks[field_of(event, 11).number % 256];
        struct message interned = field_of(packet, 12);
        for (struct message entry; (entry = next_field(&interned, 2)).at;)
            if (strcmp(formatted("%.*s", (int)field_of(entry, 2).number,
                                 (const char *)field_of(entry, 2).at),
                       name) == 0)
                wanted = field_of(entry, 1).number;
        if (type != 1 && type != 2)
            continue;
        assert_true(field_of(packet, 8).number >= track->ns &&
                    (type == 1 ? track->depth < 64 : track->depth > 0));
        track->ns = field_of(packet, 8).number;
        if (type == 1) {
            track->names[track->depth] = field_of(event, 10).number;
            track->begins[track->depth++] = track->ns;
        } else if (track->names[--track->depth] == wanted) {
            found = (struct slices){found.count + 1,
                                    found.total_ns + track->ns - track->begins[track->depth]};
        }
    }
    for (size_t i = 0; i < 256; i++)
        assert_int_equal(tracks[i].depth, 0);
    return found;
}

TEST(perfetto_has_the_counts_and_totals_of_stats) {
    record_nested();
    for (size_t i = 0; i < 2; i++) {
        json_t *block = json_array_get(blocks_of("a.prof"), i);
        const struct slices slices = slices_named("a.prof", string_at(block, "name"));
        assert_int_equal(slices.count, integer_at(block, "count"));
        assert_int_equal(slices.total_ns, integer_at(block, "total_ns"));
    }
}

TEST(perfettos_slices_nest_for_every_kind_of_event) {
    assert_true(slices_named("$golden/v1-switches.prof", "(blocked)").count > 0);
    assert_true(slices_named("$golden/v1-engine.prof", "(frame)").count > 0);
    assert_true(slices_named("$golden/v1-carried.prof", "whole run").count == 1);
    assert_true(slices_named("$golden/v1-stream.prof", "(frame)").count > 0);
    assert_true(slices_named("$golden/v1-wrapped.prof --frames 1990..1994", "step").count == 250);
}

/* ---- Text ---- */

TEST(folded_stacks_have_the_self_times_of_stats) {
    json_t *blocks = (record_nested(), blocks_of("a.prof"));
    assert_string_equal(shell("prof export a.prof --to folded").out,
                        formatted("outer %lld\nouter;inner %lld\n",
                                  integer_at(row_named(blocks, "outer"), "self_ns"),
                                  integer_at(row_named(blocks, "inner"), "self_ns")));
    assert_contains(shell("prof export a.prof --to folded --samples").err, "PROF_SAMPLE");
}

TEST(csv_has_a_row_for_each_block) {
    json_t *inner = (record_nested(), row_named(blocks_of("a.prof"), "inner"));
    assert_string_equal(shell("prof export a.prof --to csv | awk -F, '$4 == \"\\\"inner\\\"\" { "
                              "n++; ns += $7 } END { print n, ns }'")
                            .out,
                        formatted("450 %lld\n", integer_at(inner, "total_ns")));
    assert_contains(shell("prof export a.prof --to csv").out, ",\"{\"\"index\"\": 2}\",\r\n");
}

TEST(names_stay_text) {
    static const char *const cases[][3] = {{"=cmd|' /C calc'!A0", "\"'=cmd|' /C calc'!A0\"", NULL},
                                           {" +1", "\"' +1\"", NULL},
                                           {"@x", "\"'@x\"", NULL},
                                           {"1/2", "\"'1/2\"", NULL},
                                           {"2D physics", "\"2D physics\"", NULL},
                                           {"a,\"b\";c", "\"a,\"\"b\"\";c\"", "a,\"b\"\\x3bc "},
                                           {"two\nlines 5", "\"two\\nlines 5\"", "two\\nlines 5 "}};
    start();
    for (size_t i = 0; i < LENGTH(cases); i++) {
        PROF_BLOCK_NAMED(cases[i][0]);
        record_noise(100);
    }
    assert_ok(prof_dump("a.prof"));
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_contains(shell("prof export a.prof --to csv | grep ^block").out,
                        formatted(",%s,", cases[i][1]));
        assert_contains(shell("prof export a.prof --to folded").out,
                        cases[i][2] ? cases[i][2] : cases[i][0]);
        assert_int_equal(slices_named("a.prof", cases[i][0]).count, 1);
    }
}

RUN_TESTS(CASE(perfetto_has_the_counts_and_totals_of_stats),
          CASE(perfettos_slices_nest_for_every_kind_of_event),
          CASE(folded_stacks_have_the_self_times_of_stats), CASE(csv_has_a_row_for_each_block),
          CASE(names_stay_text))
