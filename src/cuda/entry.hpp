// The CUDA back end, as src/ops sees it. A build without CUDA takes these from absent.cpp.
#pragma once

#include <vector>

#include "backend/backend.hpp"

namespace smalti::detail::cuda {

/// The usable GPUs. Empty where there is no driver.
std::vector<DeviceInfo> devices();
/// Adds this back end's part.
void describe(LibraryInfo& info);

std::shared_ptr<Backend> make_backend(int ordinal);
std::shared_ptr<Backend> borrow_stream(CUstream_st* stream);

/// Names a span of the calling thread's time for NVIDIA's profilers, unless the label is null.
class ProfilerRange {
 public:
  explicit ProfilerRange(const char* label);
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange();  // NOLINT(performance-trivially-destructible): it is not, in a build with CUDA

 private:
  [[maybe_unused]] bool open_;
};

/// Whether an address is GPU memory that the host cannot touch. It never starts CUDA.
bool is_device_only(const void* address);

}  // namespace smalti::detail::cuda
