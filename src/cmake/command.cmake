# The prof command. It does not link the recorder, so PROF_* variables start nothing in it; to read
# black boxes it has the recorder's region code.
if(NOT TARGET prof_read)
  return()
endif()
prof_require(jansson jansson.h libjansson-dev
  "The prof command needs it; -DPROF_BUILD_COMMAND=OFF builds the libraries alone.")

file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c src/format/*.c src/region/*.c)
list(APPEND command_sources ${prof_port_sources})
list(FILTER command_sources EXCLUDE REGEX "/(module|switches.*)\\.c$")
add_executable(prof_command ${command_sources})
target_compile_definitions(prof_command PRIVATE _GNU_SOURCE _FILE_OFFSET_BITS=64 PROF_ZSTD=1)
target_link_libraries(prof_command PRIVATE
  prof_read prof_deps::jansson prof_deps::zstd ${prof_system_libraries} m)
set_target_properties(prof_command PROPERTIES
  OUTPUT_NAME prof
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
