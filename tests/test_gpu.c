/* GPU queues, against a made-up GPU whose clock drifts, wraps and is reset. */
#include "support.h"

#define MS UINT64_C(1000000)

struct fake_gpu {
    double ns_per_tick; /* the true rate */
    uint64_t origin_ns, origin_ticks, mask;
};

static uint64_t ticks_at(const struct fake_gpu *gpu, uint64_t ns) {
    return (gpu->origin_ticks + (uint64_t)((double)(ns - gpu->origin_ns) / gpu->ns_per_tick)) &
           gpu->mask;
}

/* Records a block of 1 ms from `ns`, whose true begin is its statistic. */
static void record_at(const prof_gpu_queue *queue, const struct fake_gpu *gpu, uint64_t ns) {
    PROF_SITE(site, "pass");
    prof_gpu_block(queue, site, ticks_at(gpu, ns), ticks_at(gpu, ns + MS), 0,
                   &(prof_gpu_stat){"true", ns}, 1);
}

/* Returns how many blocks there are. The first block is the one at "origin". */
static int check_times(uint64_t tolerance_ns) {
    const struct bytes capture = dump();
    const uint64_t origin_ns = find_event(capture, PROF_EVENT_LATE_BLOCK, "origin").event->begin_ns;
    uint64_t first_ns = 0;
    prof_reader *reader;
    int count = 0;
    assert_ok(prof_reader_open_memory(&reader, capture.data, capture.size, NULL));
    for (const prof_event *event; (event = prof_reader_next(reader));) {
        assert_int_equal(event->kind, PROF_EVENT_LATE_BLOCK);
        if (!event->detail->arg_count)
            continue;
        first_ns = count++ ? first_ns : event->detail->args->value.as.u;
        assert_in_range(event->begin_ns - origin_ns + tolerance_ns,
                        event->detail->args->value.as.u - first_ns,
                        event->detail->args->value.as.u - first_ns + 2 * tolerance_ns);
        assert_in_range(event->duration_ns, MS - tolerance_ns, MS + tolerance_ns);
    }
    prof_reader_close(reader);
    return count;
}

/* The times lie within the next second, which a reader accepts as they are. */
static uint64_t start_at_origin(void) {
    uint64_t now;
    start();
    now = prof_now() + MS;
    PROF_BLOCK_BETWEEN("origin", now, now);
    return now;
}

TEST(late_timestamps_follow_drift_and_wrap_around) {
    static const uint32_t widths[] = {64, 36, 22};
    for (size_t i = 0; i < LENGTH(widths); i++) {
        const uint64_t now = start_at_origin();
        const uint64_t mask = UINT64_MAX >> (64 - widths[i]);
        /* 0.5% off its stated rate; with 22 bits it wraps every 0.2 s. */
        const struct fake_gpu gpu = {52.083 * 1.005, now, mask - 1000000, mask};
        prof_gpu_queue queue;
        assert_ok(prof_gpu_queue_init(&queue, "graphics", 52.083, widths[i]));
        for (uint64_t frame = 0; frame < 90; frame++) {
            prof_gpu_calibrate(&queue, ticks_at(&gpu, now + frame * 10 * MS),
                               now + frame * 10 * MS);
            if (frame >= 3)
                record_at(&queue, &gpu, now + (frame - 3) * 10 * MS);
        }
        record_at(&queue, &gpu, now + 950 * MS); /* beyond the last calibration */
        assert_int_equal(check_times(200), 88);
        prof_stop();
    }
}

TEST(a_clock_that_jumps_is_calibrated_anew_with_blocks_under_way) {
    static const uint64_t origins[] = {0, 900200 * MS, 899800 * MS};
    for (size_t i = 0; i < LENGTH(origins); i++) {
        const uint64_t now = start_at_origin();
        const struct fake_gpu gpus[] = {{1, now, 900000 * MS, UINT64_MAX},
                                        {1, now, origins[i], UINT64_MAX}};
        prof_gpu_queue queue;
        assert_ok(prof_gpu_queue_init(&queue, "graphics", 1, 64));
        for (uint64_t frame = 0; frame < 23; frame++) {
            prof_gpu_calibrate(&queue, ticks_at(&gpus[frame >= 10], now + frame * 20 * MS),
                               now + frame * 20 * MS);
            if (frame >= 3)
                record_at(&queue, &gpus[frame >= 13], now + (frame - 3) * 20 * MS);
        }
        assert_int_equal(check_times(1), 20);
        prof_stop();
    }
}

TEST(noisy_calibrations_do_not_move_what_has_been_recorded) {
    const uint64_t now = start_at_origin();
    const struct fake_gpu gpu = {1, now, 0, UINT64_MAX};
    uint64_t seed = 1;
    prof_gpu_queue queue;
    PROF_SITE(site, "twice");
    assert_ok(prof_gpu_queue_init(&queue, "graphics", 1, 64));
    for (uint64_t frame = 0; frame < 100; frame++) {
        const uint64_t ticks = ticks_at(&gpu, now + frame * 3 * MS);
        prof_gpu_calibrate(&queue, ticks, now + frame * 3 * MS + random_below(&seed, 20000));
        if (frame > 1)
            prof_gpu_block(&queue, site, ticks - 4 * MS, ticks - 3 * MS, 0, NULL, 0);
        if (frame > 0)
            prof_gpu_block(&queue, site, ticks - MS, ticks, 0, NULL, 0);
    }
    struct found found = find_event(dump(), PROF_EVENT_LATE_BLOCK, "twice");
    for (int pair = 0; pair < 98; pair++) {
        const uint64_t first_ns = found.event->begin_ns;
        assert_in_range(prof_reader_next(found.reader)->begin_ns, first_ns - 1, first_ns + 1);
        found.event = prof_reader_next(found.reader);
    }
}

TEST(a_block_has_its_statistics_and_its_submitter) {
    static const prof_gpu_stat stats[] = {{"primitives", 12}, {"fragments", 34}};
    prof_gpu_queue queue;
    start();
    assert_ok(prof_gpu_queue_init(&queue, "compute", 2, 32));
    prof_gpu_calibrate(&queue, 1000, prof_now());
    {
        PROF_BLOCK("submit");
        prof_link_from(9);
    }
    PROF_SITE(inner, "inner");
    PROF_SITE(outer, "outer");
    prof_gpu_block(&queue, inner, 1100, 1200, 0, NULL, 0);
    prof_gpu_block(&queue, outer, 1000, 1500, 9, stats, LENGTH(stats));
    assert_string_equal(transcript(dump()),
                        "submit{ from:submit } late:compute/inner "
                        "late:compute/outer<submit@primitives=12u@fragments=34u");
    assert_int_equal(find_event(dump(), PROF_EVENT_LATE_BLOCK, "outer").event->self_ns, 800);
}

TEST(misuse_of_a_queue_is_counted) {
    prof_gpu_queue queue;
    start();
    PROF_SITE(site, "pass");
    assert_int_equal(prof_gpu_queue_init(NULL, "q", 1, 64), PROF_ERR_INVALID);
    assert_int_equal(prof_gpu_queue_init(&queue, NULL, 1, 64), PROF_ERR_INVALID);
    assert_int_equal(prof_gpu_queue_init(&queue, "q", 0, 64), PROF_ERR_INVALID);
    assert_int_equal(prof_gpu_queue_init(&queue, "q", 1, 65), PROF_ERR_INVALID);
    prof_gpu_calibrate(&queue, 0, prof_now());
    prof_gpu_block(NULL, site, 1, 2, 0, NULL, 0);
    assert_ok(prof_gpu_queue_init(&queue, "q", 1, 64));
    prof_gpu_block(&queue, site, 1, 2, 0, NULL, 0); /* not calibrated */
    prof_gpu_calibrate(&queue, 0, prof_now());
    prof_gpu_block(&queue, site, 2, 1, 0, NULL, 0);
    prof_gpu_block(&queue, site, 1, 2, 77, NULL, 1);
    assert_string_equal(
        transcript(dump()),
        "misuse:value misuse:value misuse:value misuse:value misuse:value late:q/pass misuse:id");
}

RUN_TESTS(CASE(late_timestamps_follow_drift_and_wrap_around),
          CASE(a_clock_that_jumps_is_calibrated_anew_with_blocks_under_way),
          CASE(noisy_calibrations_do_not_move_what_has_been_recorded),
          CASE(a_block_has_its_statistics_and_its_submitter), CASE(misuse_of_a_queue_is_counted))
