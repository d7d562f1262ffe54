/* A cause is a path whose own time has grown on the driver. If the driver was waiting there, the
 * cause is what it waited for. */
#include "explain.h"

#include "../sums/order.h"

#include <math.h>

#define MOST_CAUSES 4
#define MOST_CONCURRENT 2
#define MOST_SIGNS_OF_A_KIND 3
#define LONGEST_CHAIN 4 /* of waits */
#define NAMES_IN_PATH 32

static uint64_t per_frame(const struct evidence *evidence, uint64_t total) {
    return total / max_u64(evidence->typical->frames, 1);
}

/* One thread is compared with all the others of a typical frame together, as work moves between
 * them. */
static struct spent typical_of(const struct evidence *evidence, const struct spent *spent) {
    const struct spent *all = account_find_spent(
        evidence->typical, spent->actor == ACTOR_DRIVER ? ACTOR_DRIVER : ACTOR_OTHERS, spent->path);
    return all ? (struct spent){.self_ns = per_frame(evidence, all->self_ns),
                                .preempted_ns = per_frame(evidence, all->preempted_ns),
                                .blocked_ns = per_frame(evidence, all->blocked_ns),
                                .waited_ns = per_frame(evidence, all->waited_ns),
                                .calls = all->calls}
               : (struct spent){0};
}

static const struct spent *whole_of(const struct evidence *evidence, const struct spent *spent) {
    return spent->actor == ACTOR_DRIVER
               ? spent
               : account_find_spent(evidence->hitch, ACTOR_OTHERS, spent->path);
}

static uint64_t gain_of(const struct evidence *evidence, const struct spent *spent) {
    return min_u64(spent->self_ns, minus_u64(whole_of(evidence, spent)->self_ns,
                                             typical_of(evidence, spent).self_ns));
}

static bool was_waiting(const struct evidence *evidence, const struct spent *spent) {
    return spent->wait.ns && 2 * minus_u64(whole_of(evidence, spent)->waited_ns,
                                           typical_of(evidence, spent).waited_ns) >=
                                 gain_of(evidence, spent);
}

static bool path_has_name(const struct paths *paths, uint32_t path, uint32_t name) {
    while (path && paths_at(paths, path).name != name)
        path = paths_at(paths, path).parent;
    return path != 0;
}

static bool path_is_within(const struct paths *paths, uint32_t path, uint32_t outer) {
    while (path > outer)
        path = paths_at(paths, path).parent;
    return path == outer;
}

/* On a fiber, a job may have run on other threads before the one where it ended. */
static bool may_be_responsible(const struct evidence *evidence, const struct spent *spent,
                               const struct longest_wait *wait) {
    return spent->actor == wait->other_thread ||
           (evidence->hitch->has_fibers && spent->actor < ACTOR_OTHERS && wait->other_block &&
            path_has_name(evidence->paths, spent->path, wait->other_block));
}

/* What gained the most, while the driver waited, on the thread that ended this wait. NULL if that
 * is not known. */
static const struct spent *responsible_for(const struct evidence *evidence,
                                           const struct spent *waiter, bool driver_waits) {
    const struct account *hitch = evidence->hitch;
    const struct spent *best = NULL;
    uint64_t best_score = 0;
    for (const struct spent *spent = hitch->spent.items;
         spent != hitch->spent.items + hitch->spent.count; spent++) {
        const uint64_t ns = driver_waits ? spent->awaited_ns : spent->self_ns;
        const uint64_t score = spent != waiter && may_be_responsible(evidence, spent, &waiter->wait)
                                   ? min_u64(gain_of(evidence, spent), ns) + ns / 16
                                   : 0;
        best = score > best_score ? spent : best;
        best_score = max_u64(score, best_score);
    }
    return best;
}

/* ---- Causes ---- */

static json_t *name_json(const struct evidence *evidence, uint32_t name) {
    return name ? json_of_text(paths_text(evidence->paths, name)) : json_null();
}

static json_t *block_json(const struct evidence *evidence, uint32_t path) {
    return json_of_text(path ? paths_last_name(evidence->paths, path) : "(outside any block)");
}

static json_t *thread_json(const struct evidence *evidence, uint32_t thread) {
    return thread == PROF_NONE ? json_null()
                               : json_of_text(prof_reader_thread(evidence->reader, thread)->name);
}

static json_t *path_json(const struct evidence *evidence, uint32_t path) {
    json_t *names = needed(json_array());
    for (; path && json_array_size(names) < NAMES_IN_PATH;
         path = paths_at(evidence->paths, path).parent)
        need(!json_array_insert_new(names, 0, block_json(evidence, path)));
    return names;
}

static const char *change_of(const struct spent *whole, const struct spent *typical,
                             double typical_calls, uint64_t gain) {
    if (!whole->path)
        return "outside";
    if (!typical->self_ns || (typical->calls && typical_calls < 0.25))
        return "new";
    if (!gain) /* Only a wait leads to such a cause. */
        return "no_slower";
    return typical->calls && (double)whole->calls > 1.1 * typical_calls + 0.5 &&
                   2 * ((double)whole->calls / typical_calls - 1) * (double)typical->self_ns >=
                       (double)gain
               ? "more_calls"
               : "slower_calls";
}

static const char *state_of(const struct evidence *evidence, const struct spent *spent) {
    const struct spent *whole = whole_of(evidence, spent);
    const struct spent typical = typical_of(evidence, spent);
    const uint64_t preempted = minus_u64(whole->preempted_ns, typical.preempted_ns);
    const uint64_t blocked = minus_u64(whole->blocked_ns, typical.blocked_ns);
    if (was_waiting(evidence, spent))
        return "waiting";
    if (prof_reader_capture(evidence->reader)->switches != PROF_OK)
        return NULL;
    return 2 * (preempted + blocked) <= gain_of(evidence, spent) ? "running"
           : preempted > blocked                                 ? "preempted"
                                                                 : "blocked";
}

static json_t *wait_json(const struct evidence *evidence, const struct spent *waiter) {
    return json_pack("{so ss so so so so}", "name", name_json(evidence, waiter->wait.name), "kind",
                     waiter->wait.is_lock ? "lock" : "job", "block",
                     block_json(evidence, waiter->path), "thread",
                     thread_json(evidence, waiter->thread), "other_block",
                     name_json(evidence, waiter->wait.other_block), "other_thread",
                     thread_json(evidence, waiter->wait.other_thread));
}

/* Gives the last in the chain of waits. */
static json_t *cause_json(const struct evidence *evidence, const struct spent **last,
                          uint64_t extra_ns) {
    const struct spent *spent = *last;
    const bool is_concurrent = spent->actor != ACTOR_DRIVER;
    json_t *waits = needed(json_array());
    struct spent typical;
    double typical_calls;
    while (json_array_size(waits) < LONGEST_CHAIN && was_waiting(evidence, spent)) {
        const struct spent *next = responsible_for(evidence, spent, !is_concurrent);
        need(!json_array_append_new(waits, wait_json(evidence, spent)));
        if (!next)
            break;
        spent = next;
    }
    *last = spent;
    typical = typical_of(evidence, spent);
    typical_calls = (double)typical.calls / (double)max_u64(evidence->typical->frames, 1);
    return json_pack(
        "{so so so so ss ss? so so so so sf so sb}", "block", block_json(evidence, spent->path),
        "thread", thread_json(evidence, spent->thread), "extra_ns", json_of_count(extra_ns), "path",
        path_json(evidence, spent->path), "change",
        change_of(whole_of(evidence, spent), &typical, typical_calls, gain_of(evidence, spent)),
        "state", state_of(evidence, spent), "preempted_by", name_json(evidence, spent->rival),
        "self_ns", json_of_count(whole_of(evidence, spent)->self_ns), "typical_self_ns",
        json_of_count(typical.self_ns), "calls", json_of_count(whole_of(evidence, spent)->calls),
        "typical_calls", typical_calls, "waits", waits, "is_concurrent", is_concurrent);
}

struct found_causes {
    json_t *list;
    uint32_t paths[MOST_CAUSES + MOST_CONCURRENT];
    size_t count;
};

static void add_causes(const struct evidence *evidence, struct found_causes *found, uint32_t actor,
                       uint64_t least_ns, size_t most) {
    const struct account *hitch = evidence->hitch;
    order gains = {0};
    for (size_t i = 0; i < hitch->spent.count; i++)
        if (hitch->spent.items[i].actor == actor && gain_of(evidence, &hitch->spent.items[i]))
            order_add(&gains, i, gain_of(evidence, &hitch->spent.items[i]), 0);
    order_sort(&gains);
    for (size_t i = 0;
         i < gains.count && i < most && (gains.items[i].score >= least_ns || !found->count); i++) {
        const struct spent *spent = &hitch->spent.items[gains.items[i].index];
        json_t *cause = cause_json(evidence, &spent, gains.items[i].score);
        bool is_told = false;
        for (size_t other = 0; actor == ACTOR_OTHERS && other < found->count; other++)
            is_told |= found->paths[other] == spent->path;
        if (!is_told) {
            found->paths[found->count++] = spent->path;
            need(!json_array_append(found->list, cause));
        }
        json_decref(cause);
    }
    free(gains.items);
}

/* ---- Signs ---- */

static double typical_amount(const struct evidence *evidence, const struct sign *sign) {
    const struct sign *typical = account_find_sign(evidence->typical, sign);
    if (!typical)
        return 0;
    return typical->amount /
           (double)max_u64(sign->kind == SIGN_ARG ? typical->count : evidence->typical->frames, 1);
}

static bool is_on_a_cause(const struct evidence *evidence, const struct found_causes *found,
                          uint32_t path) {
    for (size_t i = 0; i < found->count; i++)
        if (path_is_within(evidence->paths, found->paths[i], path))
            return true;
    return false;
}

/* 0 if it does not. Of a kind, the highest come first. */
static double standing_of(const struct evidence *evidence, const struct found_causes *found,
                          const struct sign *sign, uint64_t excess_ns) {
    const struct sign *typical = account_find_sign(evidence->typical, sign);
    const double usual = typical_amount(evidence, sign);
    bool stands_out = sign->amount > 2 * usual;
    if (sign->kind == SIGN_ARG)
        return is_on_a_cause(evidence, found, sign->path) &&
                       (!typical ||
                        (sign->text
                             ? !typical->text || strcmp(sign->text, typical->text) != 0
                             : fabs(sign->value - usual) > fmin(fabs(sign->value), fabs(usual))))
                   ? sign->path
                   : 0;
    if (sign->kind == SIGN_COUNTER)
        stands_out = sign->amount > 3 * usual && sign->amount > fabs(sign->from) / 5;
    if (sign->kind == SIGN_SAMPLES)
        stands_out = sign->count > 1 && sign->amount - usual > (double)excess_ns / 5;
    return stands_out || sign->kind == SIGN_LOSS ? 1 + sign->amount - usual : 0;
}

static json_t *real_json(double value) {
    return json_of_number(fabs(value) < 0x1p53 && value == rint(value)
                              ? (prof_number){PROF_NUMBER_INT, {(uint64_t)(int64_t)value}}
                              : (prof_number){PROF_NUMBER_DOUBLE, {bits_of(value)}});
}

static json_t *sign_json(const struct evidence *evidence, const struct sign *sign) {
    static const char *const kinds[] = {"arg",         "mark",    "message", "counter",
                                        "allocations", "samples", "loss"};
    const bool has_typical =
        sign->kind != SIGN_COUNTER &&
        (sign->kind != SIGN_ARG || (!sign->text && account_find_sign(evidence->typical, sign)));
    return json_pack("{ss so so? so so? so? so}", "kind", kinds[sign->kind], "name",
                     name_json(evidence, sign->name), "block",
                     sign->path ? block_json(evidence, sign->path) : NULL, "value",
                     sign->text ? json_of_text(sign->text)
                                : real_json(sign->kind == SIGN_ARG || sign->kind == SIGN_COUNTER
                                                ? sign->value
                                                : sign->amount),
                     "typical", has_typical ? real_json(typical_amount(evidence, sign)) : NULL,
                     "from", sign->kind == SIGN_COUNTER ? real_json(sign->from) : NULL, "count",
                     json_of_count(sign->count));
}

static json_t *signs_json(const struct evidence *evidence, const struct found_causes *found,
                          uint64_t excess_ns) {
    const struct account *hitch = evidence->hitch;
    size_t counts[SIGN_LOSS + 1] = {0};
    json_t *list = needed(json_array());
    order signs = {0};
    for (size_t i = 0; i < hitch->signs.count; i++) {
        const double standing = standing_of(evidence, found, &hitch->signs.items[i], excess_ns);
        if (standing > 0)
            order_add(&signs, i, SIGN_LOSS - hitch->signs.items[i].kind, bits_of(standing));
    }
    order_sort(&signs);
    for (size_t i = 0; i < signs.count; i++) {
        const struct sign *sign = &hitch->signs.items[signs.items[i].index];
        if (counts[sign->kind]++ < MOST_SIGNS_OF_A_KIND)
            need(!json_array_append_new(list, sign_json(evidence, sign)));
    }
    free(signs.items);
    return list;
}

json_t *explain(const struct evidence *evidence) {
    const uint64_t typical_ns = per_frame(evidence, evidence->typical->duration_ns);
    const uint64_t excess_ns = minus_u64(evidence->hitch->duration_ns, typical_ns);
    struct found_causes found = {.list = needed(json_array())};
    if (excess_ns) {
        add_causes(evidence, &found, ACTOR_DRIVER, excess_ns / 10, MOST_CAUSES);
        add_causes(evidence, &found, ACTOR_OTHERS, excess_ns / 3, MOST_CONCURRENT);
    }
    return needed(json_pack("{so so so}", "typical_ns", json_of_count(typical_ns), "signs",
                            signs_json(evidence, &found, excess_ns), "causes", found.list));
}
