# The manual's code samples. The Markdown is their only source: each test here declares a sample's variables, includes
# it, and checks what it computed. bindings/python/tests/test_manual.py does the same for Python.
include(extract.cmake)
set(samples "${CMAKE_CURRENT_BINARY_DIR}/samples")
extract_samples("${PROJECT_SOURCE_DIR}" "${samples}")

add_test(NAME docs.covered COMMAND "${CMAKE_COMMAND}" "-DSAMPLES=${samples}" -P "${CMAKE_CURRENT_SOURCE_DIR}/covered.cmake")

add_test_program(docs smalti c_sample.c operations_test.cpp)
smalti_configure_languages(test-docs)
set_target_properties(test-docs PROPERTIES C_STANDARD 99)  # the oldest that the headers serve
target_include_directories(test-docs PRIVATE "${samples}")
target_compile_definitions(test-docs PRIVATE SMALTI_SAMPLES="${samples}")
# The manual's own line adds the kernels. Its other CMake, which finds and links the package, is what tests/install does.
file(READ "${samples}/teams/compiling.cmake.inc" adding_kernels)
string(REPLACE "my_code kernels.cpp" "test-docs kernels_test.cpp" adding_kernels "${adding_kernels}")
cmake_language(EVAL CODE "${adding_kernels}")
run_tests(docs cpu 1)
run_tests(docs ${SMALTI_OTHER_DEVICE} 1)

if(SMALTI_HAS_FORTRAN)
  add_executable(test-docs-fortran fortran_test.f90)
  smalti_configure_languages(test-docs-fortran)
  target_include_directories(test-docs-fortran PRIVATE "${samples}")
  target_link_libraries(test-docs-fortran PRIVATE smalti::fortran)
  foreach(device cpu ${SMALTI_OTHER_DEVICE})
    add_test(NAME docs.fortran.${device} COMMAND test-docs-fortran ${device})
    set_tests_properties(docs.fortran.${device} PROPERTIES SKIP_RETURN_CODE 77 LABELS ${device} TIMEOUT 300
      ENVIRONMENT "SMALTI_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernels")
  endforeach()
endif()

if(SMALTI_PROGRAMS)
  add_test(NAME docs.commands COMMAND "${CMAKE_COMMAND}" "-DSAMPLES=${samples}" "-DPROGRAMS=$<TARGET_FILE_DIR:smalti_cli>"
    "-DWORK=${CMAKE_CURRENT_BINARY_DIR}/commands" -P "${CMAKE_CURRENT_SOURCE_DIR}/commands.cmake")
  set_tests_properties(docs.commands PROPERTIES LABELS cpu TIMEOUT 300)
endif()
