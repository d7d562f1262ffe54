/* Parses sizes, durations and booleans. strtod and tolower follow the program's locale, so they
 * are of no use here. */
#include "parse.h"

#define TOO_LARGE (UINT64_MAX - 1)

struct unit {
    const char *words;
    uint64_t factor;
};

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static struct text skip(struct text text, size_t count) {
    return (struct text){text.bytes + count, text.size - count};
}

static struct text trim_spaces(struct text text) {
    while (text.size && is_space(text.bytes[0]))
        text = skip(text, 1);
    while (text.size && is_space(text.bytes[text.size - 1]))
        text.size--;
    return text;
}

INTERNAL struct text parse_trim(struct text text) {
    text = trim_spaces(text);
    if (text.size >= 2 && (text.bytes[0] == '"' || text.bytes[0] == '\'') &&
        text.bytes[text.size - 1] == text.bytes[0])
        text = trim_spaces((struct text){text.bytes + 1, text.size - 2});
    return text;
}

INTERNAL bool parse_is_one_of(struct text text, const char *words) {
    while (*words) {
        const size_t size = strcspn(words, " ");
        size_t same = 0;
        for (; size == text.size && same < size; same++) {
            const char c = text.bytes[same];
            if ((c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) != words[same])
                break;
        }
        if (same == size)
            return true;
        words += size + (words[size] == ' ');
    }
    return false;
}

INTERNAL bool parse_boolean(struct text text, bool *value) {
    *value = parse_is_one_of(text, "1 on yes y true enable enabled");
    return *value || parse_is_one_of(text, "0 off no n false none disable disabled");
}

/* Takes a decimal number off the front. A comma is not taken: "1,500" could be either. */
static bool take_number(struct text *text, double *number) {
    double scale = 1;
    bool in_fraction = false;
    bool has_digit = false;
    *number = 0;
    for (; text->size; *text = skip(*text, 1)) {
        const char c = text->bytes[0];
        if (c == '.' && !in_fraction) {
            in_fraction = true;
        } else if (!is_digit(c)) {
            break;
        } else if (scale < 1e18) {
            *number = *number * 10 + (c - '0');
            scale *= in_fraction ? 10 : 1;
            has_digit = true;
        }
    }
    *number /= scale;
    return has_digit;
}

/* `bare_factor` applies to a number without a unit; 0 refuses one. */
static bool parse_quantity(struct text text, const struct unit *units, size_t unit_count,
                           uint64_t bare_factor, uint64_t *value) {
    uint64_t factor;
    double number;
    if (!take_number(&text, &number))
        return false;
    if (text.size >= 2 && memcmp(text.bytes, "\xc2\xa0", 2) == 0) /* a no-break space */
        text = skip(text, 2);
    text = trim_spaces(text);
    factor = text.size ? 0 : bare_factor;
    for (size_t i = 0; i < unit_count; i++)
        if (parse_is_one_of(text, units[i].words))
            factor = units[i].factor;
    number = number * (double)factor + 0.5;
    *value = number < 0x1p63 ? (uint64_t)number : TOO_LARGE;
    return factor != 0 && (*value || number <= 0.5); /* "0.1" is not 0 */
}

INTERNAL bool parse_count(struct text text, uint64_t *count) {
    return !memchr(text.bytes, '.', text.size) && parse_quantity(text, NULL, 0, 1, count);
}

INTERNAL bool parse_size(struct text text, uint64_t *bytes) {
    static const struct unit units[] = {{"b byte bytes", 1},
                                        {"k kb ki kib", KIB},
                                        {"m mb mi mib", MIB},
                                        {"g gb gi gib", GIB},
                                        {"t tb ti tib", KIB * GIB}};
    return parse_quantity(text, units, COUNT_OF(units), 1, bytes);
}

INTERNAL bool parse_duration(struct text text, uint64_t *ns) {
    static const struct unit units[] = {
        {"ns nsec", 1},
        {"us usec \xc2\xb5s \xce\xbcs", MICROSECOND}, /* the micro sign, and Greek mu */
        {"ms msec millisecond milliseconds", MILLISECOND},
        {"s sec secs second seconds", SECOND},
        {"min mins minute minutes", 60 * SECOND},
        {"h hr hour hours", 3600 * SECOND}};
    return parse_quantity(text, units, COUNT_OF(units), 0, ns);
}

INTERNAL bool parse_rate(struct text text, uint64_t *hz) {
    static const struct unit units[] = {{"hz", 1}, {"k khz", 1000}};
    return parse_quantity(text, units, COUNT_OF(units), 1, hz);
}
