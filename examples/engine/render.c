/* An EGL context without a surface, which Mesa's software driver gives on any machine. */
#define GL_GLEXT_PROTOTYPES
#include "render.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>

#include <prof/gl.h>

#define SIDE 256

static EGLDisplay display;
static prof_gl gpu;

static void attach_shader(GLuint program, GLenum type, const char *source) {
    const GLuint shader = glCreateShader(type);
    glShaderSource(shader, 1, &source, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
}

static void make_pipeline(void) {
    const GLuint program = glCreateProgram();
    GLuint target;
    GLuint frame;
    GLuint vertices;
    glGenRenderbuffers(1, &target);
    glBindRenderbuffer(GL_RENDERBUFFER, target);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, SIDE, SIDE);
    glGenFramebuffers(1, &frame);
    glBindFramebuffer(GL_FRAMEBUFFER, frame);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, target);
    glViewport(0, 0, SIDE, SIDE);
    glGenVertexArrays(1, &vertices);
    glBindVertexArray(vertices);
    attach_shader(program, GL_VERTEX_SHADER,
                  "#version 330\nvoid main() { float i = float(gl_VertexID);"
                  " gl_Position = vec4(sin(i * 2.1), cos(i * 1.7), 0, 1); }");
    attach_shader(
        program, GL_FRAGMENT_SHADER,
        "#version 330\nout vec4 color; void main() { color = fract(gl_FragCoord / 9.0); }");
    glLinkProgram(program);
    glUseProgram(program);
}

bool render_open(void) {
    static const EGLint wanted[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3,
                                    EGL_NONE};
    display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API) ||
        !eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE,
                        eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, wanted)) ||
        !eglGetCurrentContext())
        return false;
    prof_metadata("renderer", (const char *)glGetString(GL_RENDERER));
    make_pipeline();
    return prof_gl_init(&gpu, "graphics") == PROF_OK;
}

/* The software driver draws a batch tile by tile, so only a flush puts time between two timestamps.
 */
static void draw_pass(int triangles) {
    glFlush();
    glDrawArrays(GL_TRIANGLES, 0, 3 * triangles);
    glFlush();
}

void render_frame(int triangles) {
    PROF_BLOCK("render", "graphics", 0xd07030);
    PROF_GL_BEGIN(&gpu, "whole frame");
    glClear(GL_COLOR_BUFFER_BIT);
    glFlush();
    {
        PROF_BLOCK("submit shadows", "graphics");
        PROF_GL_BEGIN_COUNTED(&gpu, "shadows");
        draw_pass(triangles / 4);
        PROF_GL_END(&gpu);
    }
    {
        PROF_BLOCK("submit scene", "graphics");
        PROF_ARG("triangles", triangles);
        PROF_GL_BEGIN_COUNTED(&gpu, "scene");
        draw_pass(triangles);
        PROF_GL_END(&gpu);
    }
    PROF_GL_END(&gpu);
    glFlush();
    prof_gl_collect(&gpu);
}

void render_close(void) {
    glFinish();
    prof_gl_collect(&gpu);
    prof_gl_free(&gpu);
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglTerminate(display);
}
