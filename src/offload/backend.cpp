// A queue with no kernels of its own: every operation, and the sort, comes from src/portable.
#include <cstring>

#include "backend/temporary_pool.hpp"
#include "offload/launcher.hpp"

namespace smalti::detail::offload {
namespace {

class OffloadBackend final : public Backend {
 public:
  explicit OffloadBackend(std::unique_ptr<Runtime> runtime) : runtime_(std::move(runtime)) {}

  const DeviceInfo& device() const override { return runtime_->traits().device; }
  void* native_stream() const override { return runtime_->native(); }

  void wait() override {
    runtime_->wait();
    faults_.raise();
  }
  std::unique_ptr<Marker> make_marker() override { return runtime_->make_marker(); }
  void wait_for(const Marker& marker) override { runtime_->wait_for(marker); }
  bool capturing() const override { return recorder_.recording(); }

  Memory allocate(std::size_t bytes) override {
    if (bytes == 0) return nullptr;
    Memory memory = runtime_->allocate(bytes);
    runtime_->clear(memory.get(), bytes);
    return memory;
  }
  Memory allocate_host(std::size_t bytes) override {
    if (bytes == 0) return nullptr;
    Memory memory = runtime_->allocate_host(bytes);
    std::memset(memory.get(), 0, bytes);
    return memory;
  }
  Memory allocate_temporary(std::size_t bytes) override { return temporaries_.allocate(bytes); }
  void release_temporaries() noexcept override { temporaries_.trim(); }
  void* staging(std::size_t bytes) override {
    const Memory& memory = staging_.reserve(bytes, std::bind_front(&Runtime::allocate, runtime_.get()));
    keep_for_replay(memory);
    return memory.get();
  }
  bool shares_host_memory() const override { return false; }
  bool reaches(const void* address) const override { return runtime_->reaches(address); }
  void copy(const void* from, std::size_t bytes, void* to) override {
    recorder_.perform([=, this] { runtime_->copy(from, bytes, to); });
  }
  void send(const void* from, std::size_t bytes, void* to) override { runtime_->send(from, bytes, to); }

  Launcher& launcher() override { return launcher_; }
  const FaultSlot& faults() const override { return faults_; }

 private:
  std::unique_ptr<Replay> record(const std::function<void()>& calls) override {
    return recorder_.record(calls);
  }

  std::unique_ptr<Runtime> runtime_;
  FaultSlot faults_{allocate_host(FaultSlot::bytes)};
  StepRecorder recorder_;
  TemporaryPool temporaries_{[this](std::size_t bytes) { return runtime_->allocate(bytes); }};
  GrowingBuffer staging_;
  OffloadLauncher launcher_{*runtime_, recorder_, faults_};
};

}  // namespace

std::shared_ptr<Backend> make_backend(std::unique_ptr<Runtime> runtime) {
  return std::make_shared<OffloadBackend>(std::move(runtime));
}

}  // namespace smalti::detail::offload
