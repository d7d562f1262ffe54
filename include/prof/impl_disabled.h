/* What prof.h becomes with -DPROF_DISABLE. Not part of the API. */
#ifndef PROF_IMPL_DISABLED_H
#define PROF_IMPL_DISABLED_H

#ifdef __cplusplus
#    define PROF_IMPL_CHECK(size) static_assert((size) > 0, "")
#else
#    define PROF_IMPL_CHECK(size) _Static_assert((size) > 0, "")
#endif

/* Not sizeof: clang warns of a static function that is named only there. */
#define PROF_IMPL_UNEVALUATED(expression) ((void)((0) && ((void)(expression), 0)))

static inline const char *prof_impl_check_text(const char *prof_text) {
    return prof_text;
}

#define PROF_IMPL_BLOCK(name) PROF_IMPL_CHECK(sizeof(name))
#define PROF_IMPL_BLOCK_NAMED(text) PROF_IMPL_UNEVALUATED(prof_impl_check_text(text))
#define PROF_IMPL_EVENT(kind, name) ((void)sizeof(name))
#define PROF_IMPL_END_INNERMOST() ((void)0)
#define PROF_IMPL_BEGIN_HANDLE(handle, name) prof_handle handle = {sizeof(name)}
#define PROF_IMPL_END_HANDLE(handle) ((void)(handle).opaque)
#define PROF_IMPL_FRAME() ((void)0)
#define PROF_IMPL_COUNTER(name, value) ((void)sizeof(name), PROF_IMPL_UNEVALUATED(+(value)*1))

static inline prof_status prof_start(const prof_config *prof_config_) {
    (void)prof_config_;
    return PROF_OK;
}

static inline prof_status prof_stop(void) {
    return PROF_OK;
}

static inline prof_status prof_pause(void) {
    return PROF_OK;
}

static inline prof_status prof_resume(void) {
    return PROF_OK;
}

static inline prof_status prof_dump(const char *prof_path) {
    (void)prof_path;
    return PROF_OK;
}

static inline prof_status prof_dump_to(prof_write_fn prof_write, void *prof_user) {
    (void)prof_write;
    (void)prof_user;
    return PROF_OK;
}

static inline prof_status prof_trigger(const char *prof_reason) {
    (void)prof_reason;
    return PROF_OK;
}

static inline prof_status prof_suspend_hitches(void) {
    return PROF_OK;
}

static inline prof_status prof_resume_hitches(void) {
    return PROF_OK;
}

static inline prof_status prof_open_blocks(prof_block_fn prof_visit, void *prof_user) {
    (void)prof_visit;
    (void)prof_user;
    return PROF_OK;
}

static inline prof_status prof_blackbox_find(const char *prof_folder, char *prof_path,
                                             size_t prof_size) {
    (void)prof_folder;
    (void)prof_path;
    (void)prof_size;
    return PROF_ERR_NOT_FOUND;
}

static inline prof_status prof_blackbox_recover(const char *prof_box, const char *prof_path) {
    (void)prof_box;
    (void)prof_path;
    return PROF_OK;
}

static inline prof_status prof_blackbox_recover_to(const char *prof_box, prof_write_fn prof_write,
                                                   void *prof_user) {
    (void)prof_box;
    (void)prof_write;
    (void)prof_user;
    return PROF_OK;
}

static inline prof_status prof_thread_name(const char *prof_name) {
    (void)prof_name;
    return PROF_OK;
}

static inline const char *prof_status_text(prof_status prof_code) {
    return prof_code == PROF_OK ? "ok" : "the profiler is compiled out";
}

#endif
