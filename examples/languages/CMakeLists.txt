# The C and Fortran examples, each of which checks its own result. The Python tests run the Python one.
add_executable(example-c solve.c)
smalti_configure_languages(example-c)
set_target_properties(example-c PROPERTIES C_STANDARD 99)  # the oldest that the headers serve
target_link_libraries(example-c PRIVATE smalti::smalti)
add_test(NAME example.c COMMAND example-c)

if(SMALTI_HAS_FORTRAN)
  add_executable(example-fortran invert.f90)
  smalti_configure_languages(example-fortran)
  target_link_libraries(example-fortran PRIVATE smalti::fortran)
  add_test(NAME example.fortran COMMAND example-fortran)
endif()
