enable_language(CXX)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_CXX_EXTENSIONS OFF)
prof_require(zstd zstd.h libzstd-dev "The tests need it.")
prof_require(cmocka cmocka.h libcmocka-dev "The tests need it.")
add_compile_definitions(_GNU_SOURCE
  "PROF_COMMAND=\"$<TARGET_FILE:prof_command>\""
  "PROF_GOLDEN=\"${CMAKE_CURRENT_SOURCE_DIR}/golden\""
  "PROF_SUBJECT=\"$<TARGET_FILE:subject>\"")

# The libraries' files compiled one by one, for tests that call internal functions or fake the
# clock. Their events take the path for compilers that cannot inline one.
file(GLOB_RECURSE internal_sources CONFIGURE_DEPENDS ../src/*/*.c)
list(FILTER internal_sources EXCLUDE REGEX "/src/cli/[^/]*$")
add_library(internals STATIC ${internal_sources} ../src/cli/durations.c ../src/cli/cli.c ../src/cli/text.c)
target_compile_definitions(internals PRIVATE PROF_ZSTD=1 PUBLIC PROF_NO_INLINE)
target_link_libraries(internals PUBLIC prof_deps::zstd Threads::Threads m)

add_library(support OBJECT support.c transcript.c)
target_include_directories(support PUBLIC ../include)
target_compile_definitions(support PRIVATE PROF_NO_INLINE)
target_link_libraries(support PUBLIC prof_deps::cmocka prof_deps::jansson Threads::Threads m)

# A program for the tests to run, and the one that the golden captures come from.
add_executable(subject subject.c vocabulary.c)
target_link_libraries(subject PRIVATE prof::prof Threads::Threads)

function(prof_test source)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE support ${ARGN})
  add_dependencies(${name} prof_command subject)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endfunction()

foreach(name blackbox command details dump environment events fibers filters fork golden gpu
    interruptions jobs lifetimes limits overlay pairing plugins recovery reports session threads usage)
  prof_test(test_${name}.c prof::prof prof::read)
endforeach()
prof_test(test_cpp.cpp prof::prof prof::read)
foreach(name durations format history model reader settings switches)
  prof_test(test_${name}.c internals)
endforeach()

foreach(name clock triggers)
  prof_test(test_${name}.c internals)
  target_sources(test_${name} PRIVATE fake_time.c)
  foreach(function counter counter_is_steady monotonic_ns wall_ns)
    target_link_options(test_${name} PRIVATE LINKER:--wrap=os_${function})
  endforeach()
endforeach()
add_subdirectory(plugins)

add_test(NAME headers
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/headers/run" ${CMAKE_C_COMPILER} ${CMAKE_CXX_COMPILER})

if(PROF_BUILD_ENGINE)
  add_subdirectory(engine)
endif()
