# Tests that need Mesa's drivers or Lua. `run` builds and runs them.
prof_require(vulkan vulkan/vulkan.h libvulkan-dev "The engine's tests need it.")
prof_require(EGL EGL/egl.h libegl-dev "The engine's tests need it.")
prof_require(OpenGL GL/glcorearb.h libopengl-dev "The engine's tests need it.")

prof_test(test_examples.c prof::prof prof::read)
prof_test(test_gl.c prof::prof prof::read prof_deps::EGL prof_deps::OpenGL)
prof_test(test_vulkan.c prof::prof prof::read prof_deps::vulkan)
add_dependencies(test_examples engine scripted)
target_compile_definitions(test_examples PRIVATE "PROGRAMS=\"$<TARGET_FILE_DIR:engine>\""
  "EXAMPLES=\"${PROJECT_SOURCE_DIR}/examples\"")

# The helpers compile as C++, and need no library with PROF_DISABLE.
foreach(name helpers_cpp helpers_disabled)
  add_executable(${name} helpers.cpp)
  target_include_directories(${name} PRIVATE ../../include)
  target_compile_options(${name} PRIVATE -Wold-style-cast)
endforeach()
target_link_libraries(helpers_cpp PRIVATE prof::prof prof_deps::OpenGL prof_deps::vulkan)
target_compile_definitions(helpers_disabled PRIVATE PROF_DISABLE)
add_test(NAME helpers_disabled COMMAND helpers_disabled)
