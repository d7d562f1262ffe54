/* A GPU overlaps its passes, and a viewer drops a slice that overlaps another without nesting. Such
 * a block goes on a further row. */
#include "tracks.h"

#include "../output/text.h"

#define MOST_ROWS 16
#define MOST_TRACKS 4096

static uint32_t add_track(struct tracks *tracks, char *name) {
    need(ARRAY_PUSH(tracks->list, (struct track){.name = name}));
    return (uint32_t)tracks->list.count;
}

static uint32_t first_row(struct tracks *tracks, const prof_reader *reader,
                          const prof_event *event) {
    const bool is_frame = event->kind == PROF_EVENT_FRAME;
    const prof_site *site = prof_reader_site(reader, is_frame ? event->site : event->detail->queue);
    const uint64_t key = hash_u64(site       ? hash_bytes(site->name, strlen(site->name))
                                  : is_frame ? 0
                                             : event->thread) +
                         is_frame;
    uint32_t found = map_get(&tracks->by_hash, key);
    if (found || tracks->list.count >= MOST_TRACKS)
        return found ? found : MOST_TRACKS;
    if (is_frame)
        found = add_track(tracks,
                          formatted_text("Frames%s%s", site ? ": " : "", site ? site->name : ""));
    else if (site)
        found = add_track(tracks, formatted_text("GPU: %s", site->name));
    else
        found = add_track(tracks, formatted_text("%s (after the fact)",
                                                 prof_reader_thread(reader, event->thread)->name));
    need(map_add(&tracks->by_hash, key, found));
    return found;
}

static bool nests(const struct track *track, struct slice slice) {
    for (const struct slice *other = track->outermost; other != track->outermost + track->count;
         other++)
        if ((other->begin_ns < slice.begin_ns && slice.begin_ns < other->end_ns &&
             other->end_ns < slice.end_ns) ||
            (slice.begin_ns < other->begin_ns && other->begin_ns < slice.end_ns &&
             slice.end_ns < other->end_ns))
            return false;
    return true;
}

static void add_slice(struct track *track, struct slice slice) {
    while (track->count && track->outermost[track->count - 1].begin_ns >= slice.begin_ns &&
           track->outermost[track->count - 1].end_ns <= slice.end_ns)
        track->count--;
    if (track->count == TRACK_SLICES)
        memmove(track->outermost, track->outermost + 1, --track->count * sizeof slice);
    track->outermost[track->count++] = slice;
}

uint32_t tracks_place(struct tracks *tracks, const prof_reader *reader, const prof_event *event) {
    const struct slice slice = {event->begin_ns, event->begin_ns + event->duration_ns};
    const uint32_t first = first_row(tracks, reader, event) - 1;
    uint32_t at = first;
    for (unsigned row = 2; row <= MOST_ROWS && !nests(&tracks->list.items[at], slice); row++) {
        if (!tracks->list.items[at].next_row) {
            const uint32_t added =
                add_track(tracks, formatted_text("%s (%u)", tracks->list.items[first].name, row));
            tracks->list.items[at].next_row = added;
        }
        at = tracks->list.items[at].next_row - 1;
    }
    add_slice(&tracks->list.items[at], slice);
    return at;
}

void tracks_free(struct tracks *tracks) {
    for (size_t i = 0; i < tracks->list.count; i++)
        free(tracks->list.items[i].name);
    free(tracks->list.items);
    free(tracks->by_hash.slots);
}
