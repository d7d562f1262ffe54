/* What prof.h's macros expand to: call sites, scopes and the choice of a counter's type. Not part
 * of the API. */
#ifndef PROF_IMPL_MACROS_H
#define PROF_IMPL_MACROS_H

#include "impl_event.h"

#define PROF_IMPL_JOIN_(a, b) a##b
#define PROF_IMPL_JOIN(a, b) PROF_IMPL_JOIN_(a, b)

/* ---- Call sites ---- */

#ifdef __cplusplus
/* g++ makes a static in an inline function a unique symbol, which keeps its module from being
 * unloaded, unless the static's type is private to the file. */
namespace { /* NOLINT(cert-dcl59-cpp) */
struct prof_impl_holder {
    prof_impl_site site;
};
} // namespace
#else
struct prof_impl_holder {
    prof_impl_site site;
};
#endif

#define PROF_IMPL_SITE(variable, name) \
    static struct prof_impl_holder variable = {{name, __FILE__, __LINE__, 0}}

/* ---- Blocks and marks ---- */

PROF_IMPL_INLINE prof_handle prof_impl_handle(uint64_t prof_word) {
    prof_handle prof_result;
    prof_result.opaque = prof_word;
    return prof_result;
}

PROF_IMPL_INLINE void prof_impl_end(const prof_handle *prof_block) {
    if (prof_block->opaque)
        (void)prof_impl_event(PROF_IMPL_NULL, PROF_IMPL_END_SCOPED, prof_block->opaque);
}

PROF_IMPL_INLINE void prof_impl_end_handle(prof_handle prof_block) {
    prof_impl_end(&prof_block);
}

#define PROF_IMPL_EVENT(kind, name)                           \
    do {                                                      \
        PROF_IMPL_SITE(prof_impl_here, name);                 \
        (void)prof_impl_event(&prof_impl_here.site, kind, 0); \
    } while (0)

#define PROF_IMPL_END_INNERMOST() ((void)prof_impl_event(PROF_IMPL_NULL, PROF_IMPL_END, 0))
#define PROF_IMPL_FRAME() prof_impl_frame_v1()

#define PROF_IMPL_BEGIN_HANDLE(handle, name) \
    PROF_IMPL_BEGIN_HANDLE_AT(handle, name, PROF_IMPL_JOIN(prof_impl_site_of_, handle))
#define PROF_IMPL_BEGIN_HANDLE_AT(handle, name, variable) \
    PROF_IMPL_SITE(variable, name);                       \
    prof_handle handle =                                  \
        prof_impl_handle(prof_impl_event(&(variable).site, PROF_IMPL_BEGIN_SCOPED, 0))
#define PROF_IMPL_END_HANDLE(handle) prof_impl_end_handle(handle)

/* A scoped block is a single declaration, so that an unbraced `if` cannot split it. */
#if defined(__GNUC__)
#    define PROF_IMPL_SCOPE(word)                                       \
        const prof_handle PROF_IMPL_JOIN(prof_impl_scope_, __COUNTER__) \
            __attribute__((cleanup(prof_impl_end), unused)) = {word}
#    define PROF_IMPL_BLOCK(name)                                                 \
        PROF_IMPL_SCOPE(prof_impl_event(__extension__({                           \
                                            PROF_IMPL_SITE(prof_impl_here, name); \
                                            &prof_impl_here.site;                 \
                                        }),                                       \
                                        PROF_IMPL_BEGIN_SCOPED, 0))
#elif defined(__cplusplus)
struct prof_impl_scope {
    prof_handle handle;
    ~prof_impl_scope() {
        prof_impl_end(&handle);
    }
};
#    define PROF_IMPL_SCOPE(word) \
        const prof_impl_scope PROF_IMPL_JOIN(prof_impl_scope_, __COUNTER__) = {{word}}
#    define PROF_IMPL_BLOCK(name)                                                    \
        PROF_IMPL_SCOPE([](const char *prof_name) {                                  \
            PROF_IMPL_SITE(prof_impl_here, prof_name);                               \
            return prof_impl_event(&prof_impl_here.site, PROF_IMPL_BEGIN_SCOPED, 0); \
        }(name))
#else
#    define PROF_IMPL_SCOPE(word)                                               \
        _Static_assert(0, "this C compiler cannot end a block with its scope; " \
                          "use PROF_BEGIN or PROF_BEGIN_HANDLE")
#    define PROF_IMPL_BLOCK(name) PROF_IMPL_SCOPE(0)
#endif

#define PROF_IMPL_BLOCK_NAMED(text) \
    PROF_IMPL_SCOPE(prof_impl_begin_named_v1(text, __FILE__, __LINE__))

/* ---- Counters ---- */

PROF_IMPL_INLINE void prof_impl_count_int(prof_impl_site *prof_site, long long prof_value) {
    (void)prof_impl_event(prof_site, PROF_IMPL_INT, PROF_IMPL_CAST(uint64_t, prof_value));
}

PROF_IMPL_INLINE void prof_impl_count_uint(prof_impl_site *prof_site,
                                           unsigned long long prof_value) {
    (void)prof_impl_event(prof_site, PROF_IMPL_UINT, prof_value);
}

PROF_IMPL_INLINE void prof_impl_count_double(prof_impl_site *prof_site, double prof_value) {
    union {
        double number;
        uint64_t bits;
    } prof_both;
    prof_both.number = prof_value;
    (void)prof_impl_event(prof_site, PROF_IMPL_DOUBLE, prof_both.bits);
}

PROF_IMPL_INLINE void prof_impl_count_float(prof_impl_site *prof_site, float prof_value) {
    prof_impl_count_double(prof_site, PROF_IMPL_CAST(double, prof_value));
}

PROF_IMPL_INLINE void prof_impl_count_long_double(prof_impl_site *prof_site,
                                                  long double prof_value) {
    prof_impl_count_double(prof_site, PROF_IMPL_CAST(double, prof_value));
}

#ifdef __cplusplus
extern "C++" {
#    define PROF_IMPL_OVERLOAD(type, function)                                              \
        PROF_IMPL_INLINE void prof_impl_count(prof_impl_site *prof_site, type prof_value) { \
            function(prof_site, prof_value);                                                \
        }
PROF_IMPL_OVERLOAD(int, prof_impl_count_int)
PROF_IMPL_OVERLOAD(unsigned, prof_impl_count_int)
PROF_IMPL_OVERLOAD(long, prof_impl_count_int)
PROF_IMPL_OVERLOAD(long long, prof_impl_count_int)
PROF_IMPL_OVERLOAD(unsigned long, prof_impl_count_uint)
PROF_IMPL_OVERLOAD(unsigned long long, prof_impl_count_uint)
PROF_IMPL_OVERLOAD(float, prof_impl_count_float)
PROF_IMPL_OVERLOAD(double, prof_impl_count_double)
PROF_IMPL_OVERLOAD(long double, prof_impl_count_long_double)
}
#    define PROF_IMPL_COUNT(site, value) prof_impl_count(site, +(value))
#else
/* Multiplying folds every integer type, bit-fields too, into one of two. */
/* clang-format off */
#    define PROF_IMPL_COUNT(site, value)                       \
        _Generic((value) * 1LL,                                \
            long long: prof_impl_count_int,                    \
            unsigned long long: prof_impl_count_uint,          \
            float: prof_impl_count_float,                      \
            double: prof_impl_count_double,                    \
            long double: prof_impl_count_long_double)(site, value)
/* clang-format on */
#endif

#define PROF_IMPL_COUNTER(name, value)                \
    do {                                              \
        PROF_IMPL_SITE(prof_impl_here, name);         \
        PROF_IMPL_COUNT(&prof_impl_here.site, value); \
    } while (0)

#endif
