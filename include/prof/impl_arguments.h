/* How prof.h's macros take their arguments apart, with or without PROF_DISABLE. Not part of the
 * API. A ~ fills a place that is not used. */
#ifndef PROF_IMPL_ARGUMENTS_H
#define PROF_IMPL_ARGUMENTS_H

#ifdef __cplusplus
#    define PROF_IMPL_CAST(type, value) static_cast<type>(value)
#    define PROF_IMPL_NULL nullptr
#else
#    define PROF_IMPL_CAST(type, value) ((type)(value))
#    define PROF_IMPL_NULL NULL
#endif

#define PROF_IMPL_JOIN_(a, b) a##b
#define PROF_IMPL_JOIN(a, b) PROF_IMPL_JOIN_(a, b)

/* MSVC's traditional preprocessor splits __VA_ARGS__ only on a second pass. */
#define PROF_IMPL_KEEP(...) __VA_ARGS__
#define PROF_IMPL_PICK_1(a, ...) a
#define PROF_IMPL_PICK_2(a, b, ...) b
#define PROF_IMPL_PICK_3(a, b, c, ...) c

/* The parts of (name), (name, category) or (name, category, color). */
#define PROF_IMPL_FIRST(...) PROF_IMPL_KEEP(PROF_IMPL_PICK_1(__VA_ARGS__, ~))
#define PROF_IMPL_CATEGORY(...) \
    "" PROF_IMPL_KEEP(PROF_IMPL_PICK_2(__VA_ARGS__, PROF_CATEGORY, ~)) ""
#define PROF_IMPL_COLOR(...) PROF_IMPL_KEEP(PROF_IMPL_PICK_3(__VA_ARGS__, 0, 0, ~))

/* Only a literal can stand on both sides of "". The compiler's notes on the error show the inner
 * macro's name. */
#define PROF_IMPL_LITERAL(name) PROF_needs_a_string_literal_here_or_use_PROF_BLOCK_NAMED(name)
#define PROF_needs_a_string_literal_here_or_use_PROF_BLOCK_NAMED(name) \
    (sizeof(name "") ? "" name : "?")

#define PROF_IMPL_AT(macro, first, ...)                                                            \
    macro(first, PROF_IMPL_LITERAL(PROF_IMPL_FIRST(__VA_ARGS__)), PROF_IMPL_CATEGORY(__VA_ARGS__), \
          PROF_IMPL_COLOR(__VA_ARGS__))

/* The name of a site whose events bring their own. */
#define PROF_IMPL_NAMELESS "(run-time name)"
#define PROF_IMPL_NAMED(text, size, ...) \
    PROF_IMPL_BLOCK_NAMED(text, size, PROF_IMPL_CATEGORY(__VA_ARGS__), PROF_IMPL_COLOR(__VA_ARGS__))

/* Calls a function of sites.h with this line's site. */
#define PROF_IMPL_CALL(name, function, ...) \
    PROF_IMPL_AT(PROF_IMPL_STATEMENT, function(PROF_IMPL_HERE, __VA_ARGS__), name)
#define PROF_IMPL_CALL_BARE(name, function) \
    PROF_IMPL_AT(PROF_IMPL_STATEMENT, function(PROF_IMPL_HERE), name)

/* A tail call would take its caller off the stack. */
#if PROF_IMPL_GNU && !defined(PROF_DISABLE)
#    define PROF_IMPL_NO_TAIL(call) \
        call;                       \
        __asm__ __volatile__("")
#else
#    define PROF_IMPL_NO_TAIL(call) call
#endif
#define PROF_IMPL_ALLOC(call, pool, address, size) \
    PROF_IMPL_AT(PROF_IMPL_STATEMENT, PROF_IMPL_NO_TAIL(call(PROF_IMPL_HERE, address, size)), pool)

/* The parentheses tell clang that the dead code is meant. */
#define PROF_IMPL_REMOVE(...) \
    do {                      \
        if ((0)) {            \
            __VA_ARGS__;      \
        }                     \
    } while (0)
#define PROF_IMPL_STAY(...) __VA_ARGS__

#if PROF_LEVEL >= 1
#    define PROF_IMPL_LEVEL_1 PROF_IMPL_STAY
#else
#    define PROF_IMPL_LEVEL_1 PROF_IMPL_REMOVE
#endif
#if PROF_LEVEL >= 2
#    define PROF_IMPL_LEVEL_2 PROF_IMPL_STAY
#else
#    define PROF_IMPL_LEVEL_2 PROF_IMPL_REMOVE
#endif
#if PROF_LEVEL >= 3
#    define PROF_IMPL_LEVEL_3 PROF_IMPL_STAY
#else
#    define PROF_IMPL_LEVEL_3 PROF_IMPL_REMOVE
#endif

#endif
