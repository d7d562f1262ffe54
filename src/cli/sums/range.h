/* The least, the greatest and the mean of some numbers of any type. */
#ifndef PROF_CLI_SUMS_RANGE_H
#define PROF_CLI_SUMS_RANGE_H

#include "../cli.h"

#include <math.h>

/* All zero is empty. */
struct range {
    uint64_t count;
    prof_number min, max;
    double sum;
};

/* Exact for 64-bit integers wherever long double is wider than double. */
static inline long double value_of(prof_number number) {
    if (number.type == PROF_NUMBER_DOUBLE)
        return number.as.d;
    return number.type == PROF_NUMBER_INT ? (long double)number.as.i : (long double)number.as.u;
}

/* NaN is the minimum and the maximum only where there is no other value. */
static inline void range_add(struct range *range, prof_number number) {
    const long double value = value_of(number);
    if (!range->count || value < value_of(range->min) || isnan(value_of(range->min)))
        range->min = number;
    if (!range->count || value > value_of(range->max) || isnan(value_of(range->max)))
        range->max = number;
    range->sum += (double)value;
    range->count++;
}

static inline prof_number number_of(double value) {
    return (prof_number){PROF_NUMBER_DOUBLE, {bits_of(value)}};
}

#endif
