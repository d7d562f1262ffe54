# Install rules, the CMake and pkg-config packages, and the CPack archive. All can be moved.
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/prof")
install(TARGETS ${prof_targets} EXPORT prof-targets)
install(DIRECTORY include/prof TYPE INCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
if(TARGET prof_command)
  install(TARGETS prof_command)
  install(FILES src/cli/shell/prof.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
  install(FILES src/cli/shell/prof.bash RENAME prof
    DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
  install(FILES src/cli/shell/_prof DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")
  if(PROF_SHARED)
    file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
    set_target_properties(prof_command PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
  endif()
endif()

install(EXPORT prof-targets NAMESPACE prof:: DESTINATION "${package_dir}")
configure_file(src/cmake/prof-config.cmake.in prof-config.cmake @ONLY)
write_basic_package_version_file(prof-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
  "${PROJECT_BINARY_DIR}/prof-config.cmake"
  "${PROJECT_BINARY_DIR}/prof-config-version.cmake"
  src/cmake/prof-find.cmake
  DESTINATION "${package_dir}")

# A static library's dependencies go in Libs, so that `pkg-config --libs` is enough.
function(prof_install_pc name library dependencies)
  set(pc_dir "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
  file(RELATIVE_PATH pc_to_include "${pc_dir}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  if(PROF_SHARED)
    set(dependencies "")
  endif()
  configure_file(src/cmake/prof.pc.in ${name}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

if(PROF_ZSTD)
  prof_install_pc(prof prof "-lzstd -pthread -ldl")
else()
  prof_install_pc(prof prof "-pthread -ldl")
endif()
if(TARGET prof_read)
  prof_install_pc(prof-read prof_read -lzstd)
endif()

if(top_level)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME
    "libprof-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "^${PROJECT_SOURCE_DIR}/build[^/]*/")
  include(CPack)
endif()
