/* Takes the list apart as people type it. */
#include "category_list.h"

#include "../record/site.h"
#include "../base/parse.h"

/* False at the end of the list. */
static bool next_category(struct text *list, struct text *name, bool *on) {
    *on = true;
    for (*name = text_of(""); !name->size && list->size;) {
        size_t size = 0;
        while (size < list->size && list->bytes[size] != ',' && list->bytes[size] != ';')
            size++;
        *name = parse_trim((struct text){list->bytes, size});
        size += size < list->size;
        *list = (struct text){list->bytes + size, list->size - size};
        *on = !name->size || (*name->bytes != '-' && *name->bytes != '!');
        if (name->size && (!*on || *name->bytes == '+'))
            *name = parse_trim((struct text){name->bytes + 1, name->size - 1});
    }
    if (parse_is_one_of(*name, "all none off")) {
        *on = *on == parse_is_one_of(*name, "all");
        *name = text_of("*");
    }
    return name->size != 0;
}

INTERNAL void category_list_apply(struct text list) {
    struct text name;
    bool on;
    for (bool first = true; next_category(&list, &name, &on); first = false) {
        if (first)
            category_switch(text_of("*"), !on);
        category_switch(name, on);
    }
}

INTERNAL void category_list_check(struct text list, const struct log *log) {
    struct text name;
    bool on;
    while (next_category(&list, &name, &on))
        if (!category_is_used(name))
            log_say(log, PROF_LOG_WARN,
                    "PROF_CATEGORIES names \"%.*s\", but no code of that category has run; commas "
                    "divide names",
                    (int)name.size, name.bytes);
}
