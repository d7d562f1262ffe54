/* It is read from its end, since a name may hold anything. */
#include "budget.h"

#include "../../base/parse.h"
#include "../output/text.h"

#include <math.h>

static bool take_limit_value(struct budget *budget, struct text text) {
    char *copy = formatted_text("%.*s", (int)text.size, text.bytes);
    char *end;
    uint64_t whole;
    bool is_number;
    budget->limit = strtod(copy, &end);
    is_number = text.size && !*end && isfinite(budget->limit);
    free(copy);
    budget->is_time = !is_number && parse_duration(text, &whole);
    if (is_number ||
        !(budget->is_time || take_count(text.bytes, text.size, &whole) || parse_size(text, &whole)))
        return is_number;
    budget->limit = (double)whole;
    return true;
}

static bool take_figure(struct budget *budget, struct text text) {
    static const char *const words[] = {"count calls", "total", "self", "mean avg",
                                        "max",         "min",   "last", "median"};
    uint64_t percent = 50;
    budget->figure = FIGURE_COUNT;
    while (budget->figure < FIGURE_PERCENTILE && !parse_is_one_of(text, words[budget->figure]))
        budget->figure++;
    if (!parse_is_one_of(text, words[budget->figure]) &&
        !(text.size > 1 && (*text.bytes | ' ') == 'p' &&
          parse_count((struct text){text.bytes + 1, text.size - 1}, &percent) && percent &&
          percent <= 100))
        return false;
    budget->percent = (unsigned)percent;
    return true;
}

static void take_name(struct budget *budget, struct text text) {
    static const char *const prefixes[] = {
        [SUBJECT_BLOCK] = "block:", [SUBJECT_COUNTER] = "counter:", [SUBJECT_MARK] = "mark:"};
    budget->subject = parse_is_one_of(text, "frame frames") ? SUBJECT_FRAME : SUBJECT_ANY;
    for (enum subject subject = SUBJECT_BLOCK; subject <= SUBJECT_MARK && !budget->subject;
         subject++) {
        const size_t size = strlen(prefixes[subject]);
        if (text.size > size && strncmp(text.bytes, prefixes[subject], size) == 0 &&
            text.bytes[size] != ':') {
            budget->subject = subject;
            text = (struct text){text.bytes + size, text.size - size};
        }
    }
    budget->name = formatted_text("%.*s", (int)text.size, text.bytes);
}

const char *budget_parse(struct budget *budget, const char *text) {
    const char *value = text + strlen(text);
    const char *sign;
    const char *figure;
    *budget = (struct budget){.text = text};
    while (value != text && !strchr("<=>", value[-1]))
        value--;
    for (sign = value; sign != text && strchr("<=>", sign[-1]);)
        sign--;
    for (figure = sign; figure != text && figure[-1] != '.';)
        figure--;
    if (sign == value || figure <= text + 1 || value - sign > 2 ||
        (value - sign == 2 && sign[1] != '='))
        return "a budget is NAME.FIGURE=LIMIT, such as frame.p99=16.6ms; quote it if it has < or >";
    take_name(budget, parse_trim((struct text){text, (size_t)(figure - 1 - text)}));
    budget->may_be_less = *sign == '<' || (*sign == '=' && value - sign == 1);
    budget->may_be_equal = value[-1] == '=';
    budget->may_be_more = *sign == '>';
    if (!take_figure(budget, parse_trim((struct text){figure, (size_t)(sign - figure)})))
        return "the figures are count, total, self, mean, max, p1 to p100, and for a counter min, "
               "max and last";
    if (!take_limit_value(budget, parse_trim(text_of(value))))
        return "the limit is a time with its unit, such as 16.6ms, or a number";
    return budget->figure == FIGURE_COUNT && budget->is_time ? "a count has no unit" : NULL;
}
