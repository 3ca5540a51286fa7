// What the cuBLAS peers share.
#pragma once

#include <cublas_v2.h>

#include "peers/cuda_common.hpp"

namespace smalti::bench {

using CublasHandle = std::shared_ptr<cublasContext>;

inline std::string cublas_name() { return message("cuBLAS ", CUBLAS_VER_MAJOR, ".", CUBLAS_VER_MINOR); }

inline CublasHandle handle_for(const Queue& q) {
  SMALTI_CHECKED(cudaSetDevice, q.device().ordinal);
  CublasHandle handle = own(cublasCreate, cublasDestroy);
  SMALTI_CHECKED(cublasSetStream, handle.get(), q.cuda_stream());
  return handle;
}

}  // namespace smalti::bench
