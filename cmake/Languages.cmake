# Settles SMALTI_FORTRAN into SMALTI_HAS_FORTRAN, and enables C for the tests. The library itself is all C++.
set(SMALTI_HAS_FORTRAN OFF)
if(SMALTI_FORTRAN STREQUAL "AUTO")
  # As a subproject, it enables no language that the host project goes without.
  if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CROSSCOMPILING)
    include(CheckLanguage)
    check_language(Fortran)
  endif()
  if(CMAKE_Fortran_COMPILER)
    set(SMALTI_HAS_FORTRAN ON)
  endif()
elseif(SMALTI_FORTRAN)
  set(SMALTI_HAS_FORTRAN ON)
endif()
if(SMALTI_HAS_FORTRAN)
  enable_language(Fortran)
else()
  message(STATUS "smalti: building without the Fortran module")
endif()
if(SMALTI_TESTS)
  enable_language(C)
endif()

# smalti_configure, and the settings of this project's C and Fortran. None reaches a consumer.
function(smalti_configure_languages target)
  smalti_configure(${target})
  set_target_properties(${target} PROPERTIES C_STANDARD 23 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wpedantic>"
    "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2008;-Wall;-Wextra;-Wno-compare-reals;-fimplicit-none>")
  # A sanitizer's run-time library must be linked into the program, whatever its language.
  string(REGEX MATCHALL "-fsanitize=[^ ]+" sanitizers "${CMAKE_CXX_FLAGS}")
  target_link_options(${target} PRIVATE ${sanitizers})
endfunction()
