/* prof hitches: the slow frames, and why each was. */
#include "../hitches/inquiry.h"
#include "../hitches/wording.h"
#include "../input/input.h"
#include "../output/text.h"

#define USUAL_GROUPS 10
#define FEW_FRAMES 8
#define OTHER_FRAMES_SHOWN 6

/* Hitches of one cause. */
struct hitch_group {
    json_t *worst;
    size_t count;
    size_t others[OTHER_FRAMES_SHOWN];
};

static void print_group(const struct frames *frames, const struct hitch_group *group,
                        const char *title) {
    json_t *lines = lines_of_hitch(group->worst);
    char *shown = text_for_terminal(title);
    printf("\n%s hitch%s: %s\n", human_count(group->count).text, group->count == 1 ? "" : "es",
           shown);
    printf(
        "  Frame %s took %s, typically %s\n",
        human_count((uint64_t)json_integer_value(json_object_get(group->worst, "frame"))).text,
        human_time((uint64_t)json_integer_value(json_object_get(group->worst, "duration_ns"))).text,
        human_time((uint64_t)json_integer_value(json_object_get(group->worst, "typical_ns"))).text);
    for (size_t i = 0; i < json_array_size(lines); i++) {
        free(shown);
        shown = text_for_terminal(json_string_value(json_array_get(json_array_get(lines, i), 1)));
        printf("  %11s  %s\n", json_string_value(json_array_get(json_array_get(lines, i), 0)),
               shown);
    }
    for (size_t i = 0; i + 1 < group->count && i < OTHER_FRAMES_SHOWN; i++) {
        const struct frame *frame = &frames->list.items[group->others[i]];
        printf("%s%s (%s)", i ? ", " : "  Also frame ", human_count(frame->number).text,
               human_time(frame->duration_ns).text);
    }
    if (group->count > 1)
        puts(group->count > OTHER_FRAMES_SHOWN + 1 ? " and more" : "");
    free(shown);
    json_decref(lines);
}

static void print_groups_of_hitches(const struct inquiry *inquiry, size_t most) {
    const struct frames *frames = inquiry->frames;
    ARRAY(struct hitch_group) groups = {0};
    struct paths titles = {0};
    printf("%s frames, typically %s; %s hitch%s %s%s\n", human_count(frames->list.count).text,
           human_time(frames->median_ns).text,
           frames->hitches.count ? human_count(frames->hitches.count).text : "no",
           frames->hitches.count == 1 ? "" : "es", frames->budget_ns ? "over " : "among them",
           frames->budget_ns ? human_time(frames->budget_ns).text : "");
    for (size_t i = 0; i < frames->hitches.count && i < MOST_EXPLAINED; i++) {
        json_t *hitch = inquiry_result(inquiry, frames->hitches.items[i]);
        char *title = title_of_hitch(hitch);
        const uint32_t index = paths_name(&titles, title) - 1;
        struct hitch_group *group;
        while (groups.count <= index)
            need(ARRAY_PUSH(groups, (struct hitch_group){0}));
        group = &groups.items[index];
        if (!group->count)
            group->worst = json_incref(hitch);
        else if (group->count <= OTHER_FRAMES_SHOWN)
            group->others[group->count - 1] = frames->hitches.items[i];
        group->count++;
        json_decref(hitch);
        free(title);
    }
    for (size_t i = 0; i < groups.count; i++) {
        if (i < most)
            print_group(frames, &groups.items[i], titles.names.items[i]);
        json_decref(groups.items[i].worst);
    }
    if (groups.count > most)
        printf("\nand %s more cause%s; --limit all shows them\n",
               human_count(groups.count - most).text, groups.count - most == 1 ? "" : "s");
    if (frames->hitches.count > MOST_EXPLAINED)
        printf("\nOnly the worst %s are explained; --frames picks others\n",
               human_count(MOST_EXPLAINED).text);
    free(groups.items);
    paths_free(&titles);
}

static void print_hitches_json(const struct inquiry *inquiry) {
    const struct frames *frames = inquiry->frames;
    struct document document = {0};
    document_member(&document, "frames", json_of_count(frames->list.count));
    document_member(&document, "typical_ns", json_of_count(frames->median_ns));
    document_member(&document, "budget_ns",
                    frames->budget_ns ? json_of_count(frames->budget_ns) : json_null());
    document_list(&document, "hitches");
    for (size_t i = 0; i < frames->hitches.count; i++)
        document_row(&document, inquiry_result(inquiry, frames->hitches.items[i]));
    document_end(&document);
}

static enum exit_status find_frames(struct frames *frames, struct input *input) {
    enum exit_status status;
    for (const prof_event *event; (event = input_next(input));)
        if (event->kind != PROF_EVENT_END)
            frames_add(frames, input->reader, event);
    status = input_finish(input);
    frames_judge(frames, prof_reader_capture(input->reader), input_window(input).last);
    if (status != EXIT_DONE || frames->list.count)
        return status;
    input_warn(input);
    complain("%s: it has no whole frame%s", input->name,
             input->filter ? " within the filters"
                           : ": call PROF_FRAME(), or name a series with --series");
    return EXIT_UNUSABLE;
}

static void warn_of_blind_spots(const struct frames *frames, const struct input *input) {
    const struct arguments *arguments = frames->arguments;
    char *tail = frames_tail_note(frames);
    input_warn(input);
    if (tail)
        complain("%s", tail);
    if (frames->left_out)
        complain("%s frames span a pause or a loss, and are not judged",
                 human_count(frames->left_out).text);
    if (frames->list.count < FEW_FRAMES && has_window(arguments))
        complain("the window has too few frames to tell what is typical; take in some dozens");
    if (arguments->threads.count || arguments->categories.count)
        complain("what the filters leave out shows as time outside any block");
    free(tail);
}

static enum exit_status run_hitches(const struct arguments *arguments) {
    size_t most = USUAL_GROUPS;
    struct inquiry inquiry;
    struct frames frames;
    struct input input;
    enum exit_status status = frames_open(&frames, arguments) && take_limit(arguments, &most)
                                  ? input_open(&input, arguments, arguments->file, READ_TWICE)
                                  : EXIT_USAGE;
    if (status != EXIT_DONE)
        return status;
    status = find_frames(&frames, &input);
    if (status == EXIT_DONE && frames.hitches.count)
        status = input_rewind(&input, arguments, READ_BEGINS | READ_BY_TIME);
    inquiry_open(&inquiry, &frames, input.reader);
    if (status == EXIT_DONE && frames.hitches.count) {
        for (const prof_event *event; (event = input_next(&input));)
            inquiry_add(&inquiry, event);
        inquiry_finish(&inquiry);
        status = input_finish(&input);
    }
    if (status == EXIT_DONE && arguments->json)
        print_hitches_json(&inquiry);
    else if (status == EXIT_DONE)
        print_groups_of_hitches(&inquiry, most);
    if (status == EXIT_DONE)
        warn_of_blind_spots(&frames, &input);
    inquiry_free(&inquiry);
    frames_free(&frames);
    input_close(&input);
    return status;
}

const struct command hitches_command = {
    "hitches",
    "a capture file",
    "the slow frames, and why each was slow",
    "Usage: prof hitches FILE [--budget TIME] [--limit N] [--json]\n\n"
    "Finds the slow frames, and compares each with the typical frames near it: which\n"
    "call paths gained time, by more calls or slower ones, and whether the thread was\n"
    "running, preempted or blocked. It follows a wait for a lock or a job to the block\n"
    "responsible, and adds the arguments, marks, counters, allocations and samples\n"
    "that stand out. Hitches of one cause are shown together, the worst first.\n\n"
    "Options:\n"
    "  --budget TIME  a hitch is a frame over this; by default, an outlier\n"
    "  --limit N      how many causes to show, or all; 10 by default\n"
    "  --json         JSON with every hitch, and times in nanoseconds\n\n"
    "Examples:\n"
    "  prof hitches game.prof\n"
    "  prof hitches game.prof --budget 16.6ms --after 'level loaded'\n",
    OPTION_JSON | OPTION_BUDGET | OPTION_LIMIT | OPTIONS_OF_READING,
    run_hitches};
