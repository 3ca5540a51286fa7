# A libFuzzer program for each reader. This is a project of its own, for Clang, so that only the readers are built.
cmake_minimum_required(VERSION 4.4)
project(smalti_fuzz LANGUAGES NONE)
set(root "${PROJECT_SOURCE_DIR}/../..")
include("${root}/cmake/Compiler.cmake")
find_package(nlohmann_json 3.9 CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
include("${root}/cmake/Options.cmake")

function(add_fuzzer name)
  list(TRANSFORM ARGN PREPEND "${root}/src/")
  add_executable(${name} ${name}.cpp ${ARGN} "${root}/src/support/replacement_file.cpp")
  smalti_configure(${name})
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(${name} PRIVATE -O1 -g1 -D_GLIBCXX_ASSERTIONS ${sanitizers})
  target_link_options(${name} PRIVATE ${sanitizers})
  target_include_directories(${name} PRIVATE "${root}/include" "${root}/src")
  target_link_libraries(${name} PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
endfunction()

add_fuzzer(matrix_market io/convert.cpp io/line_reader.cpp io/read_matrix_market.cpp io/write_matrix_market.cpp)
add_fuzzer(block_sizes io/line_reader.cpp io/read_block_sizes.cpp ops/block_sizes.cpp)
add_fuzzer(tuning_table ops/tuning_table.cpp cuda/gemm_cost.cpp cuda/gemm_form.cpp cuda/gemm_route.cpp
  cuda/gemm_selection.cpp cuda/stack_form.cpp)
