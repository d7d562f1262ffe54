/* prof/gl.h on Mesa's software driver. */
#define GL_GLEXT_PROTOTYPES
#define PROF_GPU_BLOCKS 4
#include "../support.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>

/* The driver is too quick to be caught unfinished, so this says that it is. */
static bool is_busy;

static void get_query(GLuint query, GLenum what, GLint *value) {
    assert_int_equal(what, GL_QUERY_RESULT_AVAILABLE);
    glGetQueryObjectiv(query, what, value);
    *value &= !is_busy;
}

static void get_result(GLuint query, GLenum what, GLuint64 *value) {
    GLint is_available;
    get_query(query, GL_QUERY_RESULT_AVAILABLE, &is_available);
    assert_true(is_available);
    glGetQueryObjectui64v(query, what, value);
}

#define glGetQueryObjectiv get_query
#define glGetQueryObjectui64v get_result
#include <prof/gl.h>

static prof_gl gl;

/* A batch without a target gets no timestamps. */
static void open_context(void) {
    static const EGLint wanted[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3,
                                    EGL_NONE};
    EGLDisplay display =
        eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    GLuint target;
    GLuint frame;
    assert_true(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API));
    assert_true(
        eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE,
                       eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, wanted)));
    glGenRenderbuffers(1, &target);
    glBindRenderbuffer(GL_RENDERBUFFER, target);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 64, 64);
    glGenFramebuffers(1, &frame);
    glBindFramebuffer(GL_FRAMEBUFFER, frame);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, target);
    assert_ok(prof_gl_init(&gl, "gl"));
}

static void clear_in_blocks(void) {
    PROF_BLOCK("submit");
    PROF_GL_BEGIN_COUNTED(&gl, "outer");
    glFlush();
    PROF_GL_BEGIN_COUNTED(&gl, "inner");
    glClear(GL_COLOR_BUFFER_BIT);
    glFlush();
    PROF_GL_END(&gl);
    PROF_GL_END(&gl);
    glFinish();
}

TEST(blocks_arrive_when_the_gpu_is_done_and_not_before) {
    open_context();
    clear_in_blocks(); /* before the start */
    start();
    clear_in_blocks();
    is_busy = true;
    prof_gl_collect(&gl);
    PROF_MARK("later");
    is_busy = false;
    prof_gl_collect(&gl);
    prof_gl_collect(&gl);
    assert_string_equal(transcript(dump()),
                        "submit{ from:submit from:submit } !later late:gl/inner<submit "
                        "late:gl/outer<submit@primitives=0u");
    prof_gl_free(&gl);
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

TEST(blocks_past_the_limit_are_skipped_and_counted) {
    open_context();
    start();
    for (int i = 0; i < 3; i++)
        clear_in_blocks();
    PROF_GL_END(&gl);
    prof_gl_collect(&gl);
    clear_in_blocks();
    prof_gl_collect(&gl);
    assert_int_equal(summarize(dump()).kinds[PROF_EVENT_LATE_BLOCK], 6);
    assert_contains(transcript(dump()), "GPU blocks skipped=2u");
    prof_gl_free(&gl);
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

RUN_TESTS(CASE(blocks_arrive_when_the_gpu_is_done_and_not_before),
          CASE(blocks_past_the_limit_are_skipped_and_counted))
