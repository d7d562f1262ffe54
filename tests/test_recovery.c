/* A black box is right at every instant, and harmless whatever is written over it. */
#include "support.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define WRITERS 2
#define EVENTS_A_STEP 3

/* Each writer stores how many events it has finished. */
struct progress {
    atomic_ulong events[WRITERS];
};
static struct progress *progress;

static void *one_mark(void *unused) {
    PROF_MARK("short thread");
    return unused;
}

/* Step n is a block, with a name that is new now and then, around a counter of n. */
static void *write_steps(void *published) {
    atomic_ulong *events = published;
    prof_thread_name(events == progress->events ? "0" : "1");
    PROF_BLOCK("run");
    for (uint64_t step = 0;; step++) {
        char name[32];
        (void)snprintf(name, sizeof name, "step %d", (int)(step / 64 % 2000));
        {
            PROF_BLOCK_NAMED(name);
            ++*events;
            PROF_COUNTER("n", step);
            ++*events;
        }
        ++*events;
        if (step % 4096 == 100)
            join(spawn(one_mark, NULL));
    }
    return NULL;
}

static int run_writers(void *unused) {
    (void)unused;
    if (try_start((prof_config){.blackbox_dir = ".",
                                .history_bytes = 1 << 16,
                                .ring_bytes = 1 << 14,
                                .ring_pool_bytes = 1 << 18,
                                .interval_ns = 1000000,
                                .overflow = PROF_OVERFLOW_WAIT}))
        return 1;
    spawn(write_steps, &progress->events[1]);
    write_steps(&progress->events[0]);
    return 1;
}

static pid_t start_writers(void) {
    if (!progress)
        progress = shared_with_children(sizeof *progress);
    memset(progress, 0, sizeof *progress);
    return fork_to(run_writers, NULL);
}

static void wait_for_events(uint64_t count) {
    while (progress->events[0] + progress->events[1] < count)
        usleep(50);
}

static void kill_writers(pid_t pid) {
    kill(pid, SIGKILL);
    assert_int_equal(outcome_of(pid), 128 + SIGKILL);
}

static const char *the_box(void) {
    glob_t found;
    const char *path =
        glob("*.box", 0, NULL, &found) == 0 ? formatted("%s", found.gl_pathv[0]) : NULL;
    globfree(&found);
    return path;
}

struct writer_seen {
    bool has_counter;
    uint64_t step;   /* of the latest counter */
    uint64_t events; /* up to the latest, once there is a counter */
    uint32_t open;
};

static void follow_writer(struct writer_seen *seen, const prof_event *event, const char *name) {
    if (event->kind == PROF_EVENT_COUNTER) {
        if (seen->has_counter)
            assert_int_equal(event->value.as.u, seen->step + 1);
        assert_int_equal(event->depth, 2);
        *seen =
            (struct writer_seen){true, event->value.as.u, EVENTS_A_STEP * event->value.as.u + 2, 0};
    } else if (event->cause == PROF_CAUSE_OPEN) {
        assert_true(event->depth || strcmp(name, "run") == 0);
        seen->open++;
    } else {
        assert_int_equal(event->cause, PROF_CAUSE_NONE);
        if (seen->has_counter && event->kind == PROF_EVENT_END)
            assert_int_equal(strtol(name + strlen("step"), NULL, 10), seen->step / 64 % 2000);
        seen->events++;
    }
}

/* The capture has every event that was finished, with no hole before it. */
static void check_recovery(const char *box, bool is_dead) {
    const uint64_t finished[WRITERS] = {progress->events[0], progress->events[1]};
    struct writer_seen seen[WRITERS] = {0};
    struct bytes capture = {0};
    struct summary summary;
    prof_reader *reader;
    assert_ok(prof_blackbox_recover_to(box, append_bytes, &capture));
    summary = summarize(capture);
    assert_int_equal(summary.capture.state, PROF_CAPTURE_COMPLETE);
    assert_int_equal(summary.capture.lost, 0);
    assert_ok(prof_reader_open_memory(&reader, capture.data, capture.size, NULL));
    for (const prof_event *event; (event = prof_reader_next(reader));)
        if (!event->carried && event->kind != PROF_EVENT_MARK)
            follow_writer(&seen[prof_reader_thread(reader, event->thread)->name[0] == '1'], event,
                          prof_reader_site(reader, event->site)->name);
    prof_reader_close(reader);
    free(capture.data);
    /* One writer may have been off its core for as long as the history lasts. */
    assert_true(seen[0].has_counter || seen[1].has_counter || finished[0] + finished[1] <= 2);
    for (int i = 0; i < WRITERS; i++) {
        if (!seen[i].has_counter)
            continue;
        assert_in_range(seen[i].events, finished[i], is_dead ? finished[i] + 1 : UINT64_MAX);
        assert_int_equal(seen[i].open, seen[i].events % EVENTS_A_STEP ? 2 : 1);
    }
}

TEST(a_writer_killed_at_any_moment_is_recovered_to_its_last_event) {
    uint64_t seed = 1;
    for (unsigned kills = 0; kills < scaled(40, 1000); kills++) {
        const pid_t pid = start_writers();
        const char *box;
        wait_for_events(1 + random_below(&seed, 1U << random_below(&seed, 19)));
        kill_writers(pid);
        box = the_box();
        check_recovery(box, true);
        assert_int_equal(unlink(box), 0);
    }
}

TEST(a_running_writer_is_recovered_without_a_hole) {
    const pid_t pid = start_writers();
    wait_for_events(100);
    for (unsigned i = 0; i < scaled(20, 300); i++)
        check_recovery(the_box(), false);
    kill_writers(pid);
}

/* Most of a box is unused, so the scribbles go where something is. */
static size_t used_place(const uint8_t *box, size_t size, uint64_t *seed) {
    const uint32_t reach =
        random_below(seed, 2) ? (uint32_t)size : 1U << (9 + random_below(seed, 13));
    size_t at;
    do
        at = random_below(seed, reach);
    while (!box[at]);
    return at;
}

TEST(a_scribbled_box_gives_a_readable_capture_or_a_status) {
    const pid_t pid = start_writers();
    unsigned recovered = 0;
    uint64_t seed = 2;
    struct stat status;
    uint8_t *box;
    int file;
    wait_for_events(200000);
    kill_writers(pid);
    assert_ok(try_start((prof_config){.log_level = PROF_LOG_OFF}));
    file = open(the_box(), O_RDWR);
    assert_int_equal(fstat(file, &status), 0);
    box = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    for (unsigned round = 0; round < scaled(100, 2000); round++) {
        uint8_t kept[512];
        const size_t at = used_place(box, (size_t)status.st_size - sizeof kept, &seed);
        const size_t size = 1 + random_below(&seed, 1U << random_below(&seed, 10));
        const uint32_t pattern = random_below(&seed, 3);
        struct bytes capture = {0};
        prof_status result;
        memcpy(kept, box + at, size);
        for (size_t i = 0; i < size; i++)
            box[at + i] = (uint8_t)(pattern == 2 ? random_below(&seed, 256) : pattern * 0xff);
        result = prof_blackbox_recover_to(the_box(), append_bytes, &capture);
        memcpy(box + at, kept, size);
        assert_true(result == PROF_OK || (result == PROF_ERR_NOT_A_BOX && at < 4096));
        if (result == PROF_OK)
            recovered += summarize(capture).capture.events > 1000;
        free(capture.data);
    }
    assert_true(recovered > scaled(100, 2000) / 2);
    munmap(box, (size_t)status.st_size);
    close(file);
}

RUN_TESTS(CASE(a_writer_killed_at_any_moment_is_recovered_to_its_last_event),
          CASE(a_running_writer_is_recovered_without_a_hole),
          CASE(a_scribbled_box_gives_a_readable_capture_or_a_status))
