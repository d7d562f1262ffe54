prof_require(EGL EGL/egl.h libegl-dev "The example engine needs it.")
prof_require(OpenGL GL/glcorearb.h "libopengl-dev libgl-dev" "The example engine needs it.")

add_executable(engine main.c jobs.c render.c)
target_compile_definitions(engine PRIVATE _DEFAULT_SOURCE)
target_link_libraries(engine PRIVATE prof::prof prof_deps::EGL prof_deps::OpenGL Threads::Threads)
