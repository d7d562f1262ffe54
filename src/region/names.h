/* A black box's copy of the definitions. They themselves last for the process, and so cannot live
 * in one recording's region. */
#ifndef PROF_REGION_NAMES_H
#define PROF_REGION_NAMES_H

#include "definitions.h"
#include "region.h"

#define BOX_NAMES_BYTES (16 * MIB)

/* Copies a site and its strings into the box, unless they are there. `serial` is this box's number
 * in the process. Signal-safe. */
INTERNAL void names_keep(struct region *box, uint32_t serial, struct definitions *definitions,
                         uint32_t site);

/* Fills zeroed definitions with whatever is sound in a box's area of names. Returns how many
 * entries that is. */
INTERNAL uint64_t names_recover(struct definitions *definitions, const uint8_t *area,
                                uint64_t size);

#endif
