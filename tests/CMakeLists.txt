find_package(GTest REQUIRED)
find_package(LAPACK REQUIRED)
set(SMALTI_TEST_DATA "${PROJECT_SOURCE_DIR}/../shared" CACHE PATH "Public matrices; tests that need them skip without")

add_library(smalti_test_main OBJECT support/main.cpp)
smalti_configure(smalti_test_main)
target_include_directories(smalti_test_main PUBLIC . "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(smalti_test_main PUBLIC SMALTI_DEFAULT_TEST_DATA="${SMALTI_TEST_DATA}")
target_link_libraries(smalti_test_main PUBLIC GTest::gtest hwy::hwy)

function(add_test_program name library)
  add_executable(test-${name} ${ARGN})
  smalti_configure(test-${name})
  target_link_libraries(test-${name} PRIVATE smalti_test_main ${library})
  # Test code is long and its speed matters little, so spend less time compiling it.
  target_compile_options(test-${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O1>")
endfunction()

# Runs a program on a device, in `shards` parts. One whose device is absent shows as skipped.
function(run_tests name device shards)
  string(REGEX REPLACE "\\..*" "" program "${name}")
  foreach(shard RANGE 1 ${shards})
    set(test ${name}.${device})
    if(shards GREATER 1)
      string(APPEND test .${shard})
    endif()
    math(EXPR index "${shard} - 1")
    add_test(NAME ${test} COMMAND test-${program} --device=${device} --gtest_brief=1 ${ARGN})
    set_tests_properties(${test} PROPERTIES SKIP_RETURN_CODE 77 LABELS ${device} TIMEOUT 900 ENVIRONMENT
      "GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${index};SMALTI_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernels;XDG_DATA_HOME=${CMAKE_CURRENT_BINARY_DIR}/data;OMP_WAIT_POLICY=passive")
  endforeach()
endfunction()

set(device ${SMALTI_OTHER_DEVICE})
set(shards 8)
if(SMALTI_SYCL)  # each process compiles the kernels that it launches
  set(shards 2)
endif()

add_library(smalti_workloads OBJECT stress/workloads.cpp)
smalti_configure(smalti_workloads)
target_link_libraries(smalti_workloads PRIVATE smalti_test_main)
target_compile_options(smalti_workloads PRIVATE -O1)

add_test_program(conformance "smalti;smalti_workloads;LAPACK::LAPACK"
  conformance/block_product_test.cpp
  conformance/block_sparse_test.cpp
  conformance/container_test.cpp
  conformance/dense_test.cpp
  conformance/elementwise_test.cpp
  conformance/gemm_cases_test.cpp
  conformance/gemm_random_test.cpp
  conformance/ilu_test.cpp
  conformance/krylov_test.cpp
  conformance/lu_test.cpp
  conformance/mixed_batch_test.cpp
  conformance/pool_test.cpp
  conformance/queue_test.cpp
  conformance/spmm_test.cpp
  conformance/stack_test.cpp
  conformance/triangular_test.cpp
  stress/threads_test.cpp)
smalti_kernel_sources(test-conformance
  conformance/range_test.cpp
  conformance/recording_test.cpp
  conformance/reducer_test.cpp
  conformance/team_collectives_test.cpp
  conformance/team_limits_test.cpp)
target_sources(test-conformance PRIVATE conformance/host_compiler_test.cpp)
run_tests(conformance cpu 1)
run_tests(conformance.avx2 cpu 1 --isa=avx2 --gtest_filter=-Team*:Range*:Reducer*)
run_tests(conformance.baseline cpu 1 --isa=baseline --gtest_filter=-Team*:Range*:Reducer*)
run_tests(conformance ${device} ${shards})
set(portable_tests --portable --gtest_filter=BlockProduct*:Gemm*:Dense*:Mixed*:Recording*:Spmm*:Stack*:Triangular*:Ilu*:Lu*)
run_tests(conformance.portable cpu 1 ${portable_tests})
if(device STREQUAL "cuda")  # the others have only those
  run_tests(conformance.portable cuda 4 ${portable_tests})
endif()

add_test_program(unit smalti_objects
  unit/block_routes_test.cpp unit/bookkeeping_test.cpp unit/matrix_market_test.cpp unit/merging_test.cpp unit/view_test.cpp)
run_tests(unit cpu 1)
run_tests(unit ${device} 1 --gtest_filter=Merged*:BlockRout*:Stacks*)

if(SMALTI_HAS_CUDA)
  target_sources(test-unit PRIVATE unit/cuda_selection_test.cpp unit/cuda_stack_test.cpp)
  target_link_libraries(test-unit PRIVATE CUDA::cudart_static)
  set_property(TARGET test-unit APPEND PROPERTY BUILD_RPATH "${SMALTI_CUDA_LIBRARY_DIR}")
  add_test_program(interop smalti cuda/interop_test.cu cuda/kernel_cache_test.cpp)
  run_tests(interop cuda 1)
  include(cuda/omp_memory.cmake)
  add_test_program(adapters "smalti;smalti_dbcsr;smalti_dbm;CUDA::cudart_static" cuda/adapters_test.cpp)
  target_include_directories(test-adapters PRIVATE "${PROJECT_SOURCE_DIR}/adapters")
  run_tests(adapters cuda 1)
  set_tests_properties(adapters.cuda PROPERTIES RUN_SERIAL ON)  # it watches the whole device's memory
endif()

if(SMALTI_SYCL OR SMALTI_OMP_TARGET)
  add_test_program(interop smalti)
  smalti_kernel_sources(test-interop offload/${device}_test.cpp)
  run_tests(interop ${device} 1)
endif()

add_test_program(growth smalti)
smalti_kernel_sources(test-growth conformance/growth_test.cpp)
run_tests(growth cpu 1)
run_tests(growth ${device} 1)
set_tests_properties(growth.${device} PROPERTIES RUN_SERIAL ON)  # it watches the whole device's memory

add_test_program(failures "smalti_objects;smalti_workloads" stress/allocations.cpp stress/failure_test.cpp)
set(wrapped posix_memalign)
if(SMALTI_HAS_CUDA)
  list(APPEND wrapped cudaMalloc cudaMallocFromPoolAsync cudaHostAlloc cudaFree cudaFreeAsync cudaFreeHost)
  target_compile_definitions(test-failures PRIVATE SMALTI_WRAP_cuda)
  set_property(TARGET test-failures APPEND PROPERTY BUILD_RPATH "${SMALTI_CUDA_LIBRARY_DIR}")
elseif(SMALTI_OMP_TARGET)
  list(APPEND wrapped omp_target_alloc omp_target_free)
  target_compile_definitions(test-failures PRIVATE SMALTI_WRAP_omp)
elseif(SMALTI_SYCL)  # sycl::aligned_alloc and sycl::free
  set(allocate _ZN4sycl3_V113aligned_allocEmmRKNS0_6deviceERKNS0_7contextENS0_3usm5allocERKNS0_6detail13code_locationE)
  set(free _ZN4sycl3_V14freeEPvRKNS0_7contextERKNS0_6detail13code_locationE)
  list(APPEND wrapped ${allocate} ${free})
  set_source_files_properties(stress/allocations.cpp PROPERTIES COMPILE_DEFINITIONS "SMALTI_SYCL_ALLOCATE=${allocate};SMALTI_SYCL_FREE=${free}")
endif()
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
target_link_options(test-failures PRIVATE ${wrapped})
run_tests(failures cpu 1)
run_tests(failures ${device} 1)

if(SMALTI_PROGRAMS)
  add_test_program(programs "smalti;nlohmann_json::nlohmann_json" cli/bench_test.cpp cli/purification_test.cpp cli/smalti_test.cpp cli/tune_test.cpp)
  add_dependencies(test-programs smalti_cli smalti-bench example-purification)
  run_tests(programs cpu 1)
  run_tests(programs ${device} 4)
endif()

add_test(NAME install COMMAND "${CMAKE_COMMAND}" "-DBUILD=${PROJECT_BINARY_DIR}" "-DWORK=${CMAKE_CURRENT_BINARY_DIR}/install"
  "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DFLAGS=${CMAKE_CXX_FLAGS}" "-DPROGRAMS=${SMALTI_PROGRAMS}"
  -P "${CMAKE_CURRENT_SOURCE_DIR}/install/run.cmake")
set_tests_properties(install PROPERTIES LABELS packaging)
add_subdirectory(docs)
