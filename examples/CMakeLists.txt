# Each example checks its own result, and runs as a test on the best device present.
foreach(name quickstart transpose bilinear_form newton)
  add_executable(example-${name})
  smalti_kernel_sources(example-${name} ${name}.cpp)
  smalti_configure(example-${name})
  target_link_libraries(example-${name} PRIVATE smalti::smalti)
  add_test(NAME example.${name} COMMAND example-${name})
endforeach()
