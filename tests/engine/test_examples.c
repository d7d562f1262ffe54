/* The example engine and the Lua example. */
#include "../support.h"

static const char *run_script(const char *path) {
    const struct result result = shell(formatted("'" PROGRAMS "/scripted' '%s' lua.prof", path));
    assert_string_equal(result.err, "");
    assert_int_equal(summarize(read_whole_file("lua.prof")).capture.misuses, 0);
    return transcript(read_whole_file("lua.prof"));
}

TEST(errors_and_yields_in_a_script_leave_the_engines_blocks_whole) {
    const char *words = run_script(EXAMPLES "/lua/npcs.lua");
    assert_contains(words, "frame{ scripts{ think{ fiber patrol guard{ @speed=1.5d ..}@speed=1.5d "
                           "thread fiber doomed{ ..} thread raycast{ } distance=2d } } } "
                           "frame{ scripts{ think{ fiber patrol guard{.. !arrived }@speed=1.5d "
                           "thread fiber doomed{.. }left thread raycast{ } distance=4d } } } "
                           "frame{ scripts{ think{ raycast{ }left } log2'");
    assert_string_equal(strrchr(words, '\''), "' } }");
}

TEST(coroutines_that_nest_are_closed_or_are_forgotten_keep_their_own_blocks) {
    static const char script[] =
        "local function parked(name) local co = coroutine.create(function()\n"
        "  local _ <close> = prof.block(name); coroutine.yield() end); coroutine.resume(co); "
        "return co end\n"
        "coroutine.wrap(function() local _ <close> = prof.block('outer')\n"
        "  assert(not coroutine.resume(coroutine.running()))\n"
        "  assert(coroutine.close(parked('closed'))) end)()\n"
        "parked('forgotten'); collectgarbage()\n"
        "assert(select(2, pcall(coroutine.wrap(function() error('passed on', 0) end))) == 'passed "
        "on')\n"
        "local a, b = coroutine.wrap(function(x) return x, nil end)(7); assert(a == 7 and b == "
        "nil)\n"
        "prof.block('never closed')\n"
        "function update() end\n";
    write_whole_file("script.lua", script, strlen(script));
    assert_string_equal(
        run_script("script.lua"),
        "fiber outer{ ..} fiber closed{ ..} fiber outer{.. ..} fiber closed{.. } fiber outer{.. } "
        "thread "
        "fiber forgotten{ ..} thread fiber thread fiber thread never closed{ frame{ scripts{ } } "
        "frame{ scripts{ } } frame{ scripts{ } } }open forgotten{.. }open");
}

TEST(the_engine_has_jobs_a_lock_and_gpu_blocks) {
    json_t *stats =
        shell_json("'" PROGRAMS "/engine' engine.prof >&2; prof stats --json engine.prof");
    const struct summary summary = summarize(read_whole_file("engine.prof"));
    json_t *animate = row_named(json_object_get(stats, "blocks"), "animate");
    prof_reader *reader;
    assert_int_equal(
        summary.capture.misuses + summary.capture.lost + summary.kinds[PROF_EVENT_STRAY_END], 0);
    assert_int_equal(summary.ends[PROF_CAUSE_NONE], summary.kinds[PROF_EVENT_END]);
    assert_int_equal(integer_at(animate, "count"), 480);
    assert_int_equal(integer_at(animate, "running_ns") + integer_at(animate, "waiting_ns"),
                     integer_at(animate, "total_ns"));
    assert_true(integer_at(row_named(json_object_get(stats, "locks"), "fiber mutex"), "contended") >
                0);
    assert_int_equal(integer_at(row_named(json_object_get(stats, "gpu_blocks"), "scene"), "count"),
                     120);
    assert_int_equal(integer_at(row_named(json_object_get(stats, "spans"), "asset"), "count"), 6);
    reader =
        find_event(read_whole_file("engine.prof"), PROF_EVENT_LATE_BLOCK, "open the GPU").reader;
    for (uint64_t frame = 0; frame < 120;) {
        const prof_event *event = prof_reader_next(reader);
        if (event->kind == PROF_EVENT_LATE_BLOCK &&
            strcmp(prof_reader_site(reader, event->site)->name, "scene") == 0) {
            assert_int_equal(event->detail->args->value.as.u, 40 + frame++);
            assert_string_equal(prof_reader_site(reader, event->detail->other_site)->name,
                                "submit scene");
        }
    }
}

RUN_TESTS(CASE(errors_and_yields_in_a_script_leave_the_engines_blocks_whole),
          CASE(coroutines_that_nest_are_closed_or_are_forgotten_keep_their_own_blocks),
          CASE(the_engine_has_jobs_a_lock_and_gpu_blocks))
