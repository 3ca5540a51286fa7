// The few calls of CUDA's driver that its runtime lacks, and the checks and scopes around both.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "support/shared_library.hpp"

namespace smalti::detail::cuda {

struct Driver {
  SharedLibrary binary{"libcuda.so.1"};
  SMALTI_IMPORT(error_text, cuGetErrorString);
  SMALTI_IMPORT(get_device, cuDeviceGet);
  SMALTI_IMPORT(retain_primary_context, cuDevicePrimaryCtxRetain);
  SMALTI_IMPORT(get_context, cuCtxGetCurrent);
  SMALTI_IMPORT(set_context, cuCtxSetCurrent);
  SMALTI_IMPORT(stream_context, cuStreamGetCtx);
  SMALTI_IMPORT(pointer_attributes, cuPointerGetAttributes);
  SMALTI_IMPORT(load_library, cuLibraryLoadData);
  SMALTI_IMPORT(unload_library, cuLibraryUnload);
  SMALTI_IMPORT(find_kernel, cuLibraryGetKernel);
  SMALTI_IMPORT(get_kernel_attribute, cuKernelGetAttribute);
  SMALTI_IMPORT(set_kernel_attribute, cuKernelSetAttribute);
  SMALTI_IMPORT(get_function_attribute, cuFuncGetAttribute);
  SMALTI_IMPORT(set_function_attribute, cuFuncSetAttribute);
  SMALTI_IMPORT(occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor);
  SMALTI_IMPORT(launch, cuLaunchKernel);
  SMALTI_IMPORT(launch_with, cuLaunchKernelEx);
};

/// Throws DeviceError if there is no driver, or it is too old.
const Driver& driver();

/// Throw OutOfMemory or DeviceError unless the status is success. `action` completes "CUDA failed to".
void check(cudaError_t status, const char* action);
void check(CUresult status, const char* action);

/// Makes a context current, and leaves the thread as it found it. Unlike cudaSetDevice, this never creates
/// a context on device 0 by the way.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context) noexcept;
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  CUcontext previous_ = nullptr;
  bool switched_;
};

/// Also lets this thread allocate, free and load code while some stream is being captured.
class SetupScope {
 public:
  explicit SetupScope(CUcontext context) noexcept : context_(context) {
    cudaThreadExchangeStreamCaptureMode(&mode_);
  }
  SetupScope(const SetupScope&) = delete;
  SetupScope& operator=(const SetupScope&) = delete;
  ~SetupScope() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  ContextScope context_;
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace smalti::detail::cuda
