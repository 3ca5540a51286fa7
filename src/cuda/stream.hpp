// A CUDA stream with what kernels need beside it: its device's limits, memory, workspace and a way to report.
#pragma once

#include <array>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "backend/backend.hpp"
#include "cuda/driver.hpp"
#include "cuda/limits.hpp"

namespace smalti::detail::cuda {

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

std::shared_ptr<CUevent_st> create_event(CUcontext context);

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
  /// From a pool of the stream's own, in its order.
  Memory allocate_temporary(std::size_t bytes);
  void release_temporaries() noexcept;

  /// Scratch memory for the work queued before the next call of this function. It holds anything.
  void* workspace(std::size_t bytes) { return reserve(workspace_, bytes); }
  /// The same, apart from the workspace.
  void* staging(std::size_t bytes) { return reserve(staging_, bytes); }
  /// Memory that is zero, and that its user must leave zero.
  void* zeros(std::size_t bytes) { return reserve(counters_, bytes); }
  unsigned* counters(std::size_t count) { return static_cast<unsigned*>(zeros(count * sizeof(unsigned))); }

  void fill(void* data, int byte, std::size_t bytes) const;

  template <class... Parameters>
  void launch(void (*kernel)(Parameters...), const LaunchShape& shape,
              std::type_identity_t<Parameters>... arguments) const {
    std::array<void*, sizeof...(Parameters)> addresses{&arguments...};
    check(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), shape.blocks, dim3(shape.threads),
                           addresses.data(), shape.shared_bytes, handle_),
          "launch a kernel");
  }
  /// Launches a kernel that calls `await_earlier_work`, and that may therefore start while the one before it
  /// ends. It may have all of a block's shared memory.
  template <class... Parameters>
  void launch_chained(void (*kernel)(Parameters...), const LaunchShape& shape,
                      std::type_identity_t<Parameters>... arguments) {
    std::array<void*, sizeof...(Parameters)> addresses{&arguments...};
    launch_chained(reinterpret_cast<const void*>(kernel), shape, addresses.data());
  }
  template <class Data>
  void launch_chained(CUkernel kernel, const LaunchShape& shape, Data data) const {
    void* address = &data;
    launch_chained({reinterpret_cast<CUfunction>(kernel), limits_.architecture >= 90}, shape, &address);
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
  struct ChainedKernel {
    CUfunction function;
    bool awaits;  // code for an older architecture does not
  };
  struct Destroy {
    CUcontext context;
    void operator()(cudaStream_t stream) const;
  };
  using Owned = std::unique_ptr<CUstream_st, Destroy>;

  Owned create_stream() const;
  void check_allocation(cudaError_t status, std::size_t bytes) const;
  void launch_chained(const void* kernel, const LaunchShape& shape, void** arguments);
  void launch_chained(const ChainedKernel& kernel, const LaunchShape& shape, void** arguments) const;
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
  Buffer staging_;
  Buffer counters_;
  std::array<std::shared_ptr<CUmemPoolHandle_st>, 2> pools_;  // for small arrays and for large ones
  std::unordered_map<const void*, ChainedKernel> chained_kernels_;
  std::vector<Memory> outgrown_;  // a graph may still use these, or they were dropped during its capture
};

}  // namespace smalti::detail::cuda
