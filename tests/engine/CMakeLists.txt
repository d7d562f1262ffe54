# Tests that need real fibers, Mesa's drivers or Lua. `run` builds and runs them.
prof_require(vulkan vulkan/vulkan.h libvulkan-dev "The engine's tests need it.")
prof_require(EGL EGL/egl.h libegl-dev "The engine's tests need it.")
prof_require(OpenGL GL/glcorearb.h libopengl-dev "The engine's tests need it.")

# The example's job system: in an executable, in a shared object, and optimised at link time with the library.
set(swarm swarm.c ../../examples/engine/jobs.c)
add_executable(swarm_executable swarm_main.c ${swarm})
target_link_libraries(swarm_executable PRIVATE prof::prof Threads::Threads)

add_library(swarm SHARED ${swarm})
target_link_libraries(swarm PRIVATE prof_shared Threads::Threads)
add_executable(swarm_shared swarm_main.c)
target_link_libraries(swarm_shared PRIVATE swarm)

add_executable(swarm_lto swarm_main.c ${swarm} ../../src/prof.c)
add_library(swarm_whole SHARED ${swarm} ../../src/prof.c)
add_executable(swarm_shared_lto swarm_main.c)
target_link_libraries(swarm_shared_lto PRIVATE swarm_whole)
foreach(target swarm_lto swarm_whole)
  target_include_directories(${target} PRIVATE ../../include)
  target_link_libraries(${target} PRIVATE Threads::Threads)
  set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
endforeach()

prof_test(test_swarm.c prof::prof prof::read)
prof_test(test_examples.c prof::prof prof::read)
prof_test(test_gl.c prof::prof prof::read prof_deps::EGL prof_deps::OpenGL)
prof_test(test_vulkan.c prof::prof prof::read prof_deps::vulkan)
add_dependencies(test_swarm swarm_executable swarm_shared swarm_lto swarm_shared_lto)
add_dependencies(test_examples engine scripted)
foreach(name swarm examples)
  target_compile_definitions(test_${name} PRIVATE "PROGRAMS=\"$<TARGET_FILE_DIR:swarm_lto>\""
    "EXAMPLES=\"${PROJECT_SOURCE_DIR}/examples\"")
endforeach()

# The helpers compile as C++, and need no library with PROF_DISABLE.
foreach(name helpers_cpp helpers_disabled)
  add_executable(${name} helpers.cpp)
  target_include_directories(${name} PRIVATE ../../include)
  target_compile_options(${name} PRIVATE -Wold-style-cast)
endforeach()
target_link_libraries(helpers_cpp PRIVATE prof::prof prof_deps::OpenGL prof_deps::vulkan)
target_compile_definitions(helpers_disabled PRIVATE PROF_DISABLE)
add_test(NAME helpers_disabled COMMAND helpers_disabled)
