/* Works out a region's layout. */
#include "layout.h"

#include "bookmark.h"
#include "region.h"

/* Enough for the deepest stack in a ring of the default size. */
#define RECORDS_PER_BOOKMARK_LEVEL 16

/* The place `count` rings further on in a tier. */
static struct ring_place place_after(struct ring_place place, uint32_t count) {
    place.records_offset += (uint64_t)count * place.capacity * sizeof(prof_impl_record);
    place.bookmarks_offset += (uint64_t)count * 2 * bookmark_size(place.bookmark_depth);
    return place;
}

/* The pool is divided once, so that a claim is one compare-and-swap and nothing fragments. With
 * the defaults: 8 rings of 4 MiB, 8 of 1 MiB, 16 of 256 KiB, 64 of 64 KiB, 768 of 16 KiB and 1,024
 * of 4 KiB. Offsets count from their areas' starts. Returns the place after the last ring. */
static struct ring_place divide_pool(struct layout *layout, const struct sizes *sizes) {
    static const uint8_t sixteenths[RING_TIERS] = {8, 2, 1, 1, 3, 1};
    struct ring_place place = {0, 0, 0, 0};
    uint64_t share = 0;
    layout->ring_count = 0;
    for (unsigned i = 0; i < RING_TIERS; i++) {
        const uint64_t bytes =
            max_u64(i + 1 < RING_TIERS ? sizes->ring_bytes >> 2 * i : 0, MIN_RING_BYTES);
        uint32_t count;
        share += sizes->pool_bytes / 16 * sixteenths[i];
        count = (uint32_t)min_u64((share - place.records_offset) / bytes,
                                  MAX_RINGS - layout->ring_count);
        place.capacity = (uint32_t)(bytes / sizeof(prof_impl_record));
        place.bookmark_depth =
            1 +
            (uint32_t)min_u64(max_u64(place.capacity / RECORDS_PER_BOOKMARK_LEVEL, SHALLOW_DEPTH),
                              FORMAT_MAX_DEPTH);
        layout->tiers[i] = (struct tier){layout->ring_count, count, place};
        layout->ring_count += count;
        place = place_after(place, count);
    }
    return place;
}

INTERNAL bool layout_make(struct layout *layout, const struct sizes *sizes) {
    struct ring_place end;
    uint64_t bookmarks_offset;
    if (sizes->ring_bytes < MIN_RING_BYTES || sizes->ring_bytes > MAX_RING_BYTES ||
        sizes->ring_bytes & (sizes->ring_bytes - 1) || sizes->pool_bytes > MAX_AREA_BYTES ||
        sizes->history_bytes > MAX_AREA_BYTES || sizes->names_bytes > MAX_AREA_BYTES)
        return false;
    end = divide_pool(layout, sizes);
    layout->records_offset =
        round_up(sizeof(struct region) + layout->ring_count * sizeof(struct ring), OS_PAGE_MAX);
    bookmarks_offset = round_up(layout->records_offset + end.records_offset, OS_PAGE_MAX);
    layout->names_offset = round_up(bookmarks_offset + end.bookmarks_offset, OS_PAGE_MAX);
    layout->history_offset = round_up(layout->names_offset + sizes->names_bytes, OS_PAGE_MAX);
    layout->size = round_up(layout->history_offset + sizes->history_bytes, OS_PAGE_MAX);
    for (unsigned i = 0; i < RING_TIERS; i++) {
        layout->tiers[i].place.records_offset += layout->records_offset;
        layout->tiers[i].place.bookmarks_offset += bookmarks_offset;
    }
    return layout->size == (size_t)layout->size;
}

INTERNAL struct ring_place layout_place(const struct layout *layout, uint32_t ring) {
    const struct tier *tier = layout->tiers;
    while (ring >= tier->first + tier->count)
        tier++;
    return place_after(tier->place, ring - tier->first);
}
