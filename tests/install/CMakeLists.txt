# A user's project: C++17, with no CUDA compiler, against an installed smalti.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)
find_package(smalti 0.1 REQUIRED)

foreach(name quickstart bilinear_form)
  add_executable(${name} ../../examples/${name}.cpp)
  set_target_properties(${name} PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF NO_SYSTEM_FROM_IMPORTED ON)
  target_compile_options(${name} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror)
  target_link_libraries(${name} PRIVATE smalti::smalti)
endforeach()

# With a SYCL or OpenMP-target smalti, this one is compiled for that device.
add_executable(transpose)
smalti_kernel_sources(transpose ../../examples/transpose.cpp)
target_link_libraries(transpose PRIVATE smalti::smalti)
