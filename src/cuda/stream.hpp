// A CUDA stream with what kernels need beside it: its device's limits, memory, workspace and a way to report.
#pragma once

#include <array>
#include <type_traits>
#include <vector>

#include "backend/backend.hpp"
#include "cuda/driver.hpp"
#include "cuda/limits.hpp"

namespace smalti::detail::cuda {

/// A word of mapped host memory where a kernel leaves what it found, for the next wait to throw.
class FaultSlot {
 public:
  explicit FaultSlot(Memory word) : word_(std::move(word)) {}
  /// A kernel that finds this 0 may store 1 + the row of a zero diagonal entry.
  Index* singular_row() const { return static_cast<Index*>(word_.get()); }
  void raise() const;

 private:
  Memory word_;
};

struct LaunchShape {
  dim3 blocks;
  int threads;
  int shared_bytes = 0;
};

/// Calls `launch(first, blocks)` for as many grids as it takes to make up `count` blocks.
template <class Launch>
void for_each_grid(Index count, const Launch& launch) {
  constexpr Index most = Index{1} << 30;
  for (Index first = 0; first < count; first += most)
    launch(first, static_cast<unsigned>(smaller(count - first, most)));
}

/// Members other than the constructor, the destructor and the allocators need `context()` to be current.
class Stream {
 public:
  /// Creates a stream of its own.
  explicit Stream(CUcontext context);
  Stream(CUcontext context, cudaStream_t borrowed);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  CUcontext context() const { return context_; }
  cudaStream_t handle() const { return handle_; }
  int ordinal() const { return ordinal_; }
  const DeviceLimits& limits() const { return limits_; }
  const FaultSlot& faults() const { return faults_; }
  bool capturing() const;
  void synchronize() const;
  /// Captures what `calls` queues.
  std::shared_ptr<CUgraphExec_st> record(const std::function<void()>& calls);
  /// Whether the capture under way is one of those.
  bool recording() const { return recording_; }

  Memory allocate(std::size_t bytes) const;
  Memory allocate_host(std::size_t bytes) const;
  /// A device copy of a host array, ready for any stream.
  template <class T>
  Memory upload(const std::vector<T>& values) const {
    return upload(values.data(), values.size() * sizeof(T));
  }

  /// Scratch memory for the work queued before the next call of this function. It holds anything.
  void* workspace(std::size_t bytes) { return reserve(workspace_, bytes); }
  /// Counters that are zero, and that a kernel must leave zero.
  unsigned* counters(std::size_t count) {
    return static_cast<unsigned*>(reserve(counters_, count * sizeof(unsigned)));
  }

  void fill(void* data, int byte, std::size_t bytes) const;

  template <class... Parameters>
  void launch(void (*kernel)(Parameters...), const LaunchShape& shape,
              std::type_identity_t<Parameters>... arguments) const {
    std::array<void*, sizeof...(Parameters)> addresses{&arguments...};
    check(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), shape.blocks, dim3(shape.threads),
                           addresses.data(), shape.shared_bytes, handle_),
          "launch a kernel");
  }
  /// Launches a kernel that was compiled at run time.
  template <class... Parameters>
  void launch(CUkernel kernel, const LaunchShape& shape, Parameters... arguments) const {
    std::array<void*, sizeof...(Parameters)> addresses{&arguments...};
    check(
        driver().launch(reinterpret_cast<CUfunction>(kernel), shape.blocks.x, shape.blocks.y, shape.blocks.z,
                        shape.threads, 1, 1, shape.shared_bytes, handle_, addresses.data(), nullptr),
        "launch a kernel");
  }

 private:
  struct Buffer {
    Memory memory;
    std::size_t bytes = 0;
    bool captured = false;
  };
  struct Destroy {
    CUcontext context;
    void operator()(cudaStream_t stream) const;
  };
  using Owned = std::unique_ptr<CUstream_st, Destroy>;

  Owned create_stream() const;
  Memory upload(const void* data, std::size_t bytes) const;
  void* reserve(Buffer& buffer, std::size_t bytes);

  CUcontext context_;
  int ordinal_;
  DeviceLimits limits_;
  Owned setup_;  // clears and fills new memory, without waiting for the queue's work or joining its capture
  Owned owned_;
  cudaStream_t handle_;
  bool recording_ = false;
  FaultSlot faults_;
  Buffer workspace_;
  Buffer counters_;
  std::vector<Memory> outgrown_;  // a graph may still use these; they add up to less than the current ones
};

}  // namespace smalti::detail::cuda
