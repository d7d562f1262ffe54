/* Every macro and call, in C and in C++, in the places where macros tend to break. */
#include <sys/profil.h> /* has names that begin with prof and PROF_ */

#include <prof/prof.h>
#include <prof/read.h>

#ifdef __cplusplus
#    define CAST(type, value) static_cast<type>(value)
#else
#    define CAST(type, value) ((type)(value))
#endif

static int evaluations;

static int evaluate(void) {
    return ++evaluations;
}

static bool discard(void *user, const void *data, size_t size) {
    return user != data || size;
}

static void visit(void *user, const char *name, const char *file, uint32_t line) {
    *CAST(uint32_t *, user) = name && file ? line : 0;
}

static bool always_on(void) {
    char box[1];
    uint32_t line = 0;
    PROF_BLOCK("open");
    if (prof_suspend_hitches() || prof_resume_hitches() || prof_open_blocks(visit, &line))
        return false;
    if (prof_blackbox_find("/no folder", box, sizeof box) == PROF_ERR_NOT_FOUND)
        return true;
    return prof_blackbox_recover(box, "x") || prof_blackbox_recover_to(box, discard, box) ||
           prof_trigger(box);
}

static int with_handle(int path) {
    PROF_BEGIN_HANDLE(handle, "handle");
    if (path) {
        PROF_END_HANDLE(handle);
        return 1;
    }
    PROF_END_HANDLE(handle);
    return 0;
}

static void unbraced(bool condition, const char *only_used_here) {
    PROF_FUNCTION();
    PROF_BLOCK_NAMED(only_used_here);
    /* clang-format off */
    PROF_BLOCK("one"); PROF_BLOCK("line" " and more");
    /* clang-format on */
    if (condition)
        PROF_BEGIN("if");
    else
        PROF_NEXT("else");
    if (condition)
        PROF_END();
    else
        PROF_MARK("mark");
    if (condition)
        PROF_FRAME();
    else
        PROF_COUNTER("count", 1.5F);
#ifdef __cplusplus
    if (condition)
        PROF_BLOCK("a declaration, which only C++ allows here");
#endif
}

int main(void) {
    static prof_config config;
    const size_t size = sizeof config;
    const unsigned char small = 1;
    config.size = size;
    if (prof_start(&config) != PROF_OK || prof_thread_name("main") != PROF_OK)
        return 1;
    unbraced(with_handle(1) != 0, "text");
    PROF_COUNTER("size", size);
    PROF_COUNTER("small", small);
    PROF_COUNTER("evaluated", evaluate());
    if (!always_on() || prof_pause() || prof_resume() || prof_dump_to(discard, &config) ||
        prof_dump("/dev/null"))
        return 2;
#ifdef PROF_DISABLE
    return evaluations;
#else
    return evaluations != 1 || prof_stop() != PROF_OK || !*prof_status_text(PROF_OK);
#endif
}
