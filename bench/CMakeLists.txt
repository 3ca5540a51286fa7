find_package(LAPACK REQUIRED)

add_executable(smalti-bench
  batched.cpp
  bench.cpp
  block_patterns.cpp
  block_sparse.cpp
  ceilings.cpp
  dense.cpp
  main.cpp
  peers/blas.cpp
  peers/openmp.cpp
  peers/peers.cpp
  peers/plain.cpp
  products.cpp
  report.cpp
  spmm.cpp
  stack.cpp
  timing.cpp
  triangular.cpp
  untuned.cpp
  vectors.cpp)
smalti_kernel_sources(smalti-bench inverse.cpp team.cpp)
smalti_configure(smalti-bench)
target_include_directories(smalti-bench PRIVATE . "${PROJECT_SOURCE_DIR}/examples" "${PROJECT_SOURCE_DIR}/tests")
# Clang warns of each "omp simd" that it cannot honour.
set_source_files_properties(peers/plain.cpp PROPERTIES COMPILE_OPTIONS "-ffp-contract=fast;$<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>")
# The BLAS comes before MKL, which has the same names.
target_link_libraries(smalti-bench PRIVATE smalti_program hwy::hwy OpenMP::OpenMP_CXX LAPACK::LAPACK)
install(TARGETS smalti-bench)

add_executable(bench-first-calls first_calls.cpp timing.cpp)
smalti_configure(bench-first-calls)
target_include_directories(bench-first-calls PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(bench-first-calls PRIVATE smalti)

# add_peer(NAME SOURCES... LINK libraries...)
function(add_peer name)
  cmake_parse_arguments(peer "" "" "LINK;INCLUDE" ${ARGN})
  message(STATUS "smalti-bench: comparing with ${name}")
  target_sources(smalti-bench PRIVATE ${peer_UNPARSED_ARGUMENTS})
  set_property(SOURCE peers/peers.cpp APPEND PROPERTY COMPILE_DEFINITIONS SMALTI_PEER_${name}=1)
  foreach(folder IN LISTS peer_INCLUDE)
    if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
      set_property(SOURCE ${peer_UNPARSED_ARGUMENTS} APPEND PROPERTY COMPILE_OPTIONS "-isystem${folder}")
    endif()
  endforeach()
  target_link_libraries(smalti-bench PRIVATE ${peer_LINK})
endfunction()

if(SMALTI_HAS_CUDA)
  add_peer(CUDA peers/bare_cuda.cu peers/cublas.cpp peers/cublas_inverse.cpp peers/cusparse.cpp LINK CUDA::cublas CUDA::cublasLt CUDA::cusparse CUDA::cudart_static)
endif()

find_path(LIBXSMM_INCLUDE_DIR libxsmm.h)
find_library(LIBXSMM_LIBRARY xsmm)
if(LIBXSMM_INCLUDE_DIR AND LIBXSMM_LIBRARY)
  # Version 2 has another interface, and a system's headers may not suit a conda compiler.
  include(CheckCXXSourceCompiles)
  set(CMAKE_REQUIRED_INCLUDES "${LIBXSMM_INCLUDE_DIR}")
  check_cxx_source_compiles("#include <libxsmm.h>\n#include <cstdlib>\nint main() { return sizeof(&libxsmm_dmmdispatch); }"
                            SMALTI_LIBXSMM_USABLE)
  unset(CMAKE_REQUIRED_INCLUDES)
  if(SMALTI_LIBXSMM_USABLE)
    add_peer(LIBXSMM peers/libxsmm.cpp INCLUDE "${LIBXSMM_INCLUDE_DIR}" LINK "${LIBXSMM_LIBRARY}" BLAS::BLAS ${CMAKE_DL_LIBS})
  endif()
endif()

find_path(MKL_INCLUDE_DIR mkl.h HINTS ENV MKLROOT PATH_SUFFIXES include include/mkl mkl)
find_library(MKL_LIBRARY mkl_rt HINTS ENV MKLROOT PATH_SUFFIXES lib lib/intel64)
if(MKL_INCLUDE_DIR AND MKL_LIBRARY)
  add_peer(MKL peers/mkl.cpp INCLUDE "${MKL_INCLUDE_DIR}" LINK "${MKL_LIBRARY}")
endif()
