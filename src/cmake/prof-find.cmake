# Defines the target prof_deps::NAME if the library and its header are found. The installed package
# uses this too, so that it holds no path of the machine that built it.
function(prof_find name header)
  find_path(PROF_${name}_INCLUDE_DIR ${header})
  find_library(PROF_${name}_LIBRARY ${name})
  mark_as_advanced(PROF_${name}_INCLUDE_DIR PROF_${name}_LIBRARY)
  if(PROF_${name}_INCLUDE_DIR AND PROF_${name}_LIBRARY AND NOT TARGET prof_deps::${name})
    add_library(prof_deps::${name} UNKNOWN IMPORTED)
    set_target_properties(prof_deps::${name} PROPERTIES
      IMPORTED_LOCATION "${PROF_${name}_LIBRARY}"
      INTERFACE_INCLUDE_DIRECTORIES "${PROF_${name}_INCLUDE_DIR}")
  endif()
endfunction()

function(prof_require name header debian_package)
  prof_find(${name} ${header})
  if(NOT TARGET prof_deps::${name})
    message(FATAL_ERROR "${name} was not found (Debian: ${debian_package}). ${ARGN}")
  endif()
endfunction()
