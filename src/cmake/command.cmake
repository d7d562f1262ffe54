# The prof command.
if(NOT TARGET prof_read)
  return()
endif()
prof_require(jansson jansson.h libjansson-dev
  "The prof command needs it; -DPROF_BUILD_COMMAND=OFF builds the libraries alone.")

file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(prof_command ${command_sources}
  src/os/linux/clock.c src/os/linux/file.c src/os/linux/process.c)
target_compile_definitions(prof_command PRIVATE _GNU_SOURCE _FILE_OFFSET_BITS=64)
target_link_libraries(prof_command PRIVATE prof_read prof_deps::jansson Threads::Threads m)
set_target_properties(prof_command PROPERTIES
  OUTPUT_NAME prof
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
