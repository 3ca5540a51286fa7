# smalti_objects is the whole library with its internals visible, for the tests of those internals.
add_library(smalti_objects OBJECT
  backend/backend.cpp
  blocks/dense_route.cpp
  blocks/row_by_row.cpp
  cpu/backend.cpp
  cpu/block_product.cpp
  cpu/copy.cpp
  cpu/elimination.cpp
  cpu/fibres.cpp
  cpu/gemm.cpp
  cpu/gemm_tiles.cpp
  cpu/gemv.cpp
  cpu/launcher.cpp
  cpu/packing.cpp
  cpu/reductions.cpp
  cpu/scalar_product.cpp
  cpu/small_triangle.cpp
  cpu/solve_schedule.cpp
  cpu/sort.cpp
  cpu/spmm.cpp
  cpu/spmm_half.cpp
  cpu/spmm_transposed.cpp
  cpu/stack.cpp
  cpu/substitute.cpp
  cpu/system_blas.cpp
  cpu/triangular.cpp
  cpu/vectors.cpp
  io/convert.cpp
  io/line_reader.cpp
  io/read_block_sizes.cpp
  io/read_matrix_market.cpp
  io/write_matrix_market.cpp
  lu/blocked.cpp
  ops/block_call.cpp
  ops/block_product.cpp
  ops/block_sizes.cpp
  ops/block_sparse.cpp
  ops/block_sparse_matrix.cpp
  ops/checks.cpp
  ops/elementwise.cpp
  ops/gemm.cpp
  ops/ilu.cpp
  ops/launch.cpp
  ops/lu.cpp
  ops/mirror.cpp
  ops/mixed_batch.cpp
  ops/overlap.cpp
  ops/pool.cpp
  ops/queue.cpp
  ops/recording.cpp
  ops/spmm.cpp
  ops/stack.cpp
  ops/triangular.cpp
  ops/tuner.cpp
  ops/tuning_table.cpp
  sparse/triangular.cpp
  support/replacement_file.cpp)
smalti_kernel_sources(smalti_objects
  blocks/convert.cpp
  blocks/elementwise.cpp
  blocks/footprint.cpp
  blocks/matrix.cpp
  blocks/product.cpp
  blocks/reductions.cpp
  blocks/routes.cpp
  blocks/small_pattern.cpp
  blocks/stack_route.cpp
  blocks/strip_packing.cpp
  blocks/strip_route.cpp
  krylov/krylov.cpp
  lu/steps.cpp
  portable/block_product.cpp
  portable/copy.cpp
  portable/elimination.cpp
  portable/gemm.cpp
  portable/pool.cpp
  portable/reductions.cpp
  portable/sort.cpp
  portable/sparse_levels.cpp
  portable/spmm.cpp
  portable/stack.cpp
  portable/thin_gemm.cpp
  portable/wide_spmm.cpp
  sparse/arrange.cpp
  sparse/condensation.cpp
  sparse/condensation_values.cpp
  sparse/factors.cpp
  sparse/keys.cpp
  sparse/levels.cpp
  sparse/product.cpp
  sparse/sliced_plan.cpp
  sparse/slices.cpp
  sparse/span.cpp)
smalti_configure(smalti_objects)
set_target_properties(smalti_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(smalti_objects PUBLIC "${PROJECT_SOURCE_DIR}/include" .)
target_compile_definitions(smalti_objects PRIVATE SMALTI_VERSION="${PROJECT_VERSION}")
target_compile_options(smalti_objects PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=fast>" "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--extended-lambda>")
# GCC would copy and clear a call's descriptors with "rep" instructions, which take longer than a small product.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  target_compile_options(smalti_objects PRIVATE "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-mstringop-strategy=libcall>")
endif()
# Wide loads of descriptors that were just written in parts would stall.
set_source_files_properties(cpu/gemm.cpp ops/elementwise.cpp ops/gemm.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
# Vectorising along a sparse row costs gathers, and would round differently for contiguous vectors.
set_source_files_properties(cpu/spmm.cpp cpu/substitute.cpp PROPERTIES COMPILE_OPTIONS "-fno-tree-vectorize;-ftree-slp-vectorize")
target_link_libraries(smalti_objects PUBLIC OpenMP::OpenMP_CXX hwy::hwy hwy::hwy_contrib nlohmann_json::nlohmann_json ZLIB::ZLIB ${CMAKE_DL_LIBS})

if(SMALTI_HAS_CUDA)
  # The headers that NVRTC compiles at run time travel inside the library.
  set(embedded
    include/smalti/detail/descriptors.hpp
    include/smalti/detail/macros.hpp
    include/smalti/half.hpp
    src/backend/arithmetic.hpp
    src/backend/problems.hpp
    src/backend/stack.hpp
    src/cuda/kernels/async_copy.cuh
    src/cuda/kernels/entry_batch.cuh
    src/cuda/kernels/gemm.cuh
    src/cuda/kernels/gemm_form.hpp
    src/cuda/kernels/stack.cuh
    src/cuda/kernels/stack_form.hpp
    src/cuda/kernels/staging.cuh
    src/cuda/kernels/tiles.cuh
    src/cuda/kernels/warp.cuh
    src/cuda/limits.hpp)
  list(TRANSFORM embedded PREPEND "${PROJECT_SOURCE_DIR}/" OUTPUT_VARIABLE embedded_paths)
  add_custom_command(OUTPUT embedded_sources.cpp
    COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" "-DFILES=${embedded}" -DOUTPUT=embedded_sources.cpp
            -P "${PROJECT_SOURCE_DIR}/cmake/EmbedSources.cmake"
    DEPENDS ${embedded_paths} "${PROJECT_SOURCE_DIR}/cmake/EmbedSources.cmake" VERBATIM)
  target_sources(smalti_objects PRIVATE
    embedded_sources.cpp
    cuda/arguments.cu
    cuda/axpy.cu
    cuda/backend.cpp
    cuda/deep_gemm.cu
    cuda/dependencies.cu
    cuda/driver.cpp
    cuda/elimination.cu
    cuda/gemm.cu
    cuda/gemm_cost.cpp
    cuda/gemm_form.cpp
    cuda/gemm_route.cpp
    cuda/gemm_selection.cpp
    cuda/gemv.cu
    cuda/jit/compiler.cpp
    cuda/jit/disk_cache.cpp
    cuda/jit/kernel_store.cpp
    cuda/jit/policy.cpp
    cuda/launcher.cpp
    cuda/small_triangle.cu
    cuda/solve_selection.cpp
    cuda/sort.cu
    cuda/spmm.cu
    cuda/spmm_selection.cpp
    cuda/stack.cu
    cuda/stack_form.cpp
    cuda/stack_selection.cpp
    cuda/stream.cpp
    cuda/strips.cu
    cuda/tiled_gemm.cu
    cuda/transpose.cu
    cuda/triangular.cu
    cuda/vendor_gemm.cpp
    cuda/vendor_lu.cu)
  # With the runtime linked in and the rest opened on demand, the library loads where there is no CUDA.
  target_link_libraries(smalti_objects PUBLIC CUDA::cudart_static)
else()
  target_sources(smalti_objects PRIVATE cuda/absent.cpp)
endif()

if(SMALTI_SYCL)
  smalti_kernel_sources(smalti_objects sycl/runtime.cpp sycl/usm_context.cpp)
elseif(SMALTI_OMP_TARGET)
  smalti_kernel_sources(smalti_objects omp_target/runtime.cpp)
  target_compile_definitions(smalti_objects PRIVATE SMALTI_OMP_ARCH="${SMALTI_OMP_ARCH}")
  if(SMALTI_OMP_ARCH STREQUAL "host")
    target_sources(smalti_objects PRIVATE omp_target/host_device.cpp)
  else()
    target_sources(smalti_objects PRIVATE omp_target/nvidia_device.cpp)
    set_source_files_properties(omp_target/nvidia_device.cpp PROPERTIES COMPILE_OPTIONS "-isystem${SMALTI_OMP_CUDA}/include")
  endif()
endif()
if(SMALTI_SYCL OR SMALTI_OMP_TARGET)
  target_sources(smalti_objects PRIVATE offload/backend.cpp offload/launcher.cpp)
else()
  target_sources(smalti_objects PRIVATE offload/absent.cpp)
endif()

add_library(smalti SHARED)
add_library(smalti::smalti ALIAS smalti)
smalti_configure(smalti)
target_link_libraries(smalti PRIVATE smalti_objects)
target_link_options(smalti PRIVATE "LINKER:--exclude-libs,ALL")
target_compile_features(smalti INTERFACE cxx_std_17)
target_compile_options(smalti INTERFACE "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda>")
target_include_directories(smalti INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
set_target_properties(smalti PROPERTIES VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(SMALTI_OMP_TARGET AND NOT SMALTI_OMP_ARCH STREQUAL "host")
  set(mends smalti/detail/clang_openmp)
  target_include_directories(smalti_objects SYSTEM PUBLIC "${PROJECT_SOURCE_DIR}/include/${mends}")
  target_include_directories(smalti SYSTEM INTERFACE
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/${mends}>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/${mends}>")
endif()
# A program loads the C++ runtime first, and the device's runtime may need the newer one that came with it.
target_link_options(smalti INTERFACE ${SMALTI_RUNTIME_PATH})
# smalti_kernel_sources reads these, in this project and in those that use it.
set_target_properties(smalti PROPERTIES
  SMALTI_KERNEL_OPTIONS "${SMALTI_KERNEL_OPTIONS}" SMALTI_KERNEL_LINK_OPTIONS "${SMALTI_KERNEL_LINK_OPTIONS}"
  EXPORT_PROPERTIES "SMALTI_KERNEL_OPTIONS;SMALTI_KERNEL_LINK_OPTIONS")
if(SMALTI_HAS_CUDA)
  # Where to look for NVRTC, cuBLAS and cuSOLVER when the loader's own path lacks it.
  set_property(TARGET smalti APPEND PROPERTY BUILD_RPATH "${SMALTI_CUDA_LIBRARY_DIR}")
  set_property(TARGET smalti APPEND PROPERTY INSTALL_RPATH "${SMALTI_CUDA_LIBRARY_DIR}")
endif()
