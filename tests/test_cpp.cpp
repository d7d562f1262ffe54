/* The macros in C++. */
#include "support.h"

#include <stdexcept>
#include <string>

namespace {

void throws() {
    PROF_BLOCK("unwound");
    PROF_BEGIN("skipped");
    throw std::runtime_error("thrown");
}

TEST(an_exception_ends_scoped_blocks_and_reports_bare_ones) {
    start();
    PROF_BEGIN("outer");
    try {
        throws();
    } catch (const std::runtime_error &) {
        PROF_MARK("caught");
    }
    PROF_END();
    assert_string_equal(transcript(dump()), "outer{ unwound{ skipped{ }left } !caught }");
}

template <typename T> struct Widget {
    void update(T value) const {
        PROF_FUNCTION();
        PROF_COUNTER("value", value);
    }
};

enum Plain { plain = 4 };

TEST(templates_lambdas_and_temporaries_work) {
    start();
    Widget<unsigned long>().update(1);
    Widget<float>().update(2);
    Widget<Plain>().update(plain);
    [] { PROF_BLOCK_NAMED((std::string("level ") + "1").c_str()); }();
    assert_string_equal(transcript(dump()),
                        "update{ value=1u } update{ value=2d } update{ value=4 } level 1{ }");
}

struct RecordsAsItDies {
    ~RecordsAsItDies() {
        PROF_BLOCK("destructor");
    }
};

void *touch_thread_local(void *unused) {
    static thread_local RecordsAsItDies object;
    (void)object;
    PROF_MARK("alive");
    return unused;
}

TEST(a_thread_local_destructor_is_recorded) {
    start();
    join(spawn(touch_thread_local, nullptr));
    assert_string_equal(transcript(dump()), "!alive destructor{ }");
}

} // namespace

RUN_TESTS(CASE(an_exception_ends_scoped_blocks_and_reports_bare_ones),
          CASE(templates_lambdas_and_temporaries_work), CASE(a_thread_local_destructor_is_recorded))
