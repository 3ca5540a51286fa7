#include "lanes.hpp"

#include <cuda_runtime_api.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <iostream>
#include <map>
#include <mutex>

#include <smalti/error.hpp>

namespace smalti::adapters {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw DeviceError(cudaGetErrorString(status));
}

/// A queue on the current device.
class Bridge {
 public:
  explicit Bridge(int ordinal) : q_(Queue::cuda(ordinal)) {
    check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming));
  }
  Bridge(const Bridge&) = delete;
  Bridge& operator=(const Bridge&) = delete;
  ~Bridge() { cudaEventDestroy(event_); }

  void run(cudaStream_t stream, const std::function<void(const Queue&)>& work) const {
    order(stream, q_.cuda_stream());
    work(q_);
    order(q_.cuda_stream(), stream);
  }

 private:
  void order(cudaStream_t earlier, cudaStream_t later) const {
    check(cudaEventRecord(event_, earlier));
    check(cudaStreamWaitEvent(later, event_));
  }

  Queue q_;
  cudaEvent_t event_ = nullptr;
};

struct Shared {
  std::mutex mutex;
  std::map<int, Bridge> by_device;
};

/// Never destroyed, since CUDA may be gone by then.
std::array<Shared, 8>& lanes() {
  static auto& all = *new std::array<Shared, 8>;
  return all;
}

}  // namespace

void run_on(CUstream_st* stream, Lane lane, const std::function<void(const Queue&)>& work) noexcept {
  static std::atomic<unsigned> threads{0};
  thread_local const unsigned own = threads++ % lanes().size();
  try {
    Shared& shared = lanes().at(lane == Lane::first ? 0 : own);
    const std::lock_guard lock(shared.mutex);
    int ordinal = 0;
    check(cudaGetDevice(&ordinal));
    shared.by_device.try_emplace(ordinal, ordinal).first->second.run(stream, work);
  } catch (const std::exception& error) {
    std::cerr << "smalti: " << error.what() << "\n";
    std::abort();
  }
}

void release_lanes() noexcept {
  for (Shared& shared : lanes()) {
    const std::lock_guard lock(shared.mutex);
    shared.by_device.clear();
  }
}

}  // namespace smalti::adapters
