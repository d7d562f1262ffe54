/* PROF_CATEGORIES: names divided by commas, each to be switched on or, after a minus, off. */
#ifndef PROF_SESSION_CATEGORY_LIST_H
#define PROF_SESSION_CATEGORY_LIST_H

#include "../base/log.h"
#include "../format/bytes.h"

/* Categories that are not listed go off if the first name is to be on, and on if it is to be off.
 * An empty list changes nothing. */
INTERNAL void category_list_apply(struct text list);
/* Warns of each name that no site has had, since it may be misspelt. */
INTERNAL void category_list_check(struct text list, const struct log *log);

#endif
