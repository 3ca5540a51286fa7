#include "cuda/driver.hpp"

#include <atomic>

#include "cuda/entry.hpp"
#include "support/cuda_residence.hpp"
#include "support/message.hpp"

namespace smalti::detail::cuda {
namespace {

std::atomic<bool> driver_opened{false};

[[noreturn]] void fail(bool out_of_memory, const char* action, const char* cause) {
  const std::string text = message("CUDA failed to ", action, ": ", cause);
  if (out_of_memory) throw OutOfMemory(text);
  throw DeviceError(text);
}

const Driver& opened_driver() {
  static const Driver api = [] {
    const Driver opened;
    driver_opened = opened.binary.complete();
    return opened;
  }();
  return api;
}

}  // namespace

const Driver& driver() {
  const Driver& api = opened_driver();
  if (!api.binary.complete()) throw DeviceError("no CUDA driver of version 12 or newer was found");
  return api;
}

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or a later, unrelated check would find it
  fail(status == cudaErrorMemoryAllocation, action, cudaGetErrorString(status));
}

void check(CUresult status, const char* action) {
  if (status == CUDA_SUCCESS) return;
  const char* cause = nullptr;
  driver().error_text(status, &cause);
  fail(status == CUDA_ERROR_OUT_OF_MEMORY, action, cause != nullptr ? cause : "unknown error");
}

// These fail only once the driver has shut down at exit, and then so does whatever they enclose.
ContextScope::ContextScope(CUcontext context) noexcept
    : switched_(opened_driver().get_context(&previous_) == CUDA_SUCCESS && previous_ != context) {
  if (switched_) opened_driver().set_context(context);
}

ContextScope::~ContextScope() {
  if (switched_) opened_driver().set_context(previous_);
}

bool is_device_only(const void* address) {
  static const bool opened_by_host =
      SharedLibrary("libcuda.so.1", RTLD_NOLOAD).complete() && Driver().binary.complete();
  if (!opened_by_host && !driver_opened.load(std::memory_order_relaxed)) return false;
  const CudaResidence found = cuda_residence(driver().pointer_attributes, address);
  return found.type == CU_MEMORYTYPE_DEVICE && found.managed == 0;
}

}  // namespace smalti::detail::cuda
