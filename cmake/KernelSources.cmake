# smalti_kernel_sources(TARGET FILE...) adds files that launch their own kernels. They are compiled for the GPU
# as well if the project has enabled the CUDA language, and otherwise as plain C++.
function(smalti_kernel_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  if(CMAKE_CUDA_COMPILER_LOADED)
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CUDA)
  endif()
endfunction()
