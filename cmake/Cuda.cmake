# Settles SMALTI_CUDA into SMALTI_HAS_CUDA, and enables the language if it is wanted and present.
set(SMALTI_HAS_CUDA OFF)
if((SMALTI_SYCL OR SMALTI_OMP_TARGET) AND SMALTI_CUDA STREQUAL "AUTO")
  return()
endif()
if(NOT SMALTI_CUDA)
  return()
endif()

find_package(CUDAToolkit 12.0 QUIET)
if(CUDAToolkit_FOUND AND NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER "${CUDAToolkit_NVCC_EXECUTABLE}" CACHE FILEPATH "The CUDA compiler")
endif()
if(NOT CUDAToolkit_FOUND)
  if(NOT SMALTI_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "SMALTI_CUDA is ${SMALTI_CUDA}, but no CUDA toolkit of version 12.0 or newer was found")
  endif()
  message(STATUS "smalti: no CUDA toolkit of version 12.0 or newer was found; building for the CPU alone")
  return()
endif()

# nvcc refuses a GCC that is newer than itself. An older one then compiles the host's side of CUDA files, and the
# build's own compiler links them, so there is still one C++ runtime.
function(nvcc_accepts result compiler)
  execute_process(COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -ccbin "${compiler}" -E -x cu /dev/null
                  RESULT_VARIABLE refused OUTPUT_QUIET ERROR_QUIET)
  if(refused)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
if(NOT CMAKE_CUDA_COMPILER_LOADED AND NOT DEFINED ENV{CUDAHOSTCXX})
  find_program(CMAKE_CUDA_HOST_COMPILER NAMES "${CMAKE_CXX_COMPILER}" g++-15 g++-14 g++-13 g++-12 g++
               VALIDATOR nvcc_accepts DOC "nvcc's host compiler")
  if(NOT CMAKE_CUDA_HOST_COMPILER)
    message(FATAL_ERROR "nvcc ${CUDAToolkit_VERSION} accepts neither ${CMAKE_CXX_COMPILER} nor any g++ on the path. Install "
      "a GCC that it supports beside that one, name one in CUDAHOSTCXX, or set SMALTI_CUDA=OFF")
  endif()
endif()

if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # This machine's GPUs; with none, code for sm_90, and PTX that the driver compiles for any other card.
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE found RESULT_VARIABLE failed ERROR_QUIET)
  string(REPLACE "." "" found "${found}")
  string(REGEX MATCHALL "[0-9]+" found "${found}")
  list(FILTER found INCLUDE REGEX "^([89].|...)$")
  list(REMOVE_DUPLICATES found)
  if(failed OR NOT found)
    set(found 90-real 80-virtual)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${found}" CACHE STRING "The GPU architectures to compile for")
endif()

enable_language(CUDA)
set(SMALTI_HAS_CUDA ON)
# The folder of the libraries that are opened on demand. The toolkit's own variable follows libcudart, which may be elsewhere.
cmake_path(GET CUDA_nvrtc_LIBRARY PARENT_PATH SMALTI_CUDA_LIBRARY_DIR)
message(STATUS "smalti: CUDA ${CUDAToolkit_VERSION} for ${CMAKE_CUDA_ARCHITECTURES}, with ${CMAKE_CUDA_HOST_COMPILER}")
