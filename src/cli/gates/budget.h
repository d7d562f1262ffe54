/* A budget of prof check, such as "physics.p99=2ms". */
#ifndef PROF_CLI_GATES_BUDGET_H
#define PROF_CLI_GATES_BUDGET_H

#include "../cli.h"

enum subject { SUBJECT_ANY, SUBJECT_FRAME, SUBJECT_BLOCK, SUBJECT_COUNTER, SUBJECT_MARK };
enum figure {
    FIGURE_COUNT,
    FIGURE_TOTAL,
    FIGURE_SELF,
    FIGURE_MEAN,
    FIGURE_MAX,
    FIGURE_MIN,
    FIGURE_LAST,
    FIGURE_PERCENTILE
};

struct budget {
    const char *text;
    enum subject subject;
    char *name;
    enum figure figure;
    unsigned percent;
    bool may_be_less, may_be_equal, may_be_more;
    double limit;
    bool is_time; /* the limit had such a unit */
};

/* Returns NULL, or what is wrong with it. Free the name whatever the result. */
const char *budget_parse(struct budget *budget, const char *text);

static inline bool budget_allows(const struct budget *budget, double value) {
    return (value < budget->limit && budget->may_be_less) ||
           (value == budget->limit && budget->may_be_equal) ||
           (value > budget->limit && budget->may_be_more);
}

#endif
