// The CUDA queue: finds devices, and enters each operation with the queue's context current.
#include "backend/elimination.hpp"
#include "cuda/entry.hpp"
#include "cuda/jit/compiler.hpp"
#include "cuda/jit/disk_cache.hpp"
#include "cuda/launcher.hpp"
#include "cuda/operations.hpp"
#include "cuda/sender.hpp"
#include "cuda/stack_tuning.hpp"
#include "cuda/vendor_gemm.hpp"
#include "cuda/vendor_lu.hpp"
#include "support/cuda_residence.hpp"
#include "support/message.hpp"

namespace smalti::detail::cuda {
namespace {

int device_count() {
  driver();
  int count = 0;
  check(cudaGetDeviceCount(&count), "find a GPU");
  return count;
}

/// Throws DeviceError for a device that is too old.
DeviceInfo describe_device(int ordinal) {
  cudaDeviceProp p{};
  check(cudaGetDeviceProperties(&p, ordinal), "read a device's properties");
  const std::string architecture = message("sm_", p.major, p.minor);
  if (p.major < 8)
    throw DeviceError(message("cuda:", ordinal, " is ", architecture, "; smalti needs sm_80 or newer"));
  return {DeviceKind::cuda, ordinal, p.name, architecture, p.multiProcessorCount, p.totalGlobalMem, true};
}

/// The runtime's own context. It is retained for good, as the runtime retains it.
CUcontext primary_context(int ordinal) {
  const int count = device_count();
  if (ordinal < 0 || ordinal >= count) {
    throw DeviceError(message("there is no cuda:", ordinal, "; the ordinal must be from 0 to ", count - 1));
  }
  CUdevice device = 0;
  CUcontext context = nullptr;
  check(driver().get_device(&device, ordinal), "open a device");
  check(driver().retain_primary_context(&context, device), "open a device");
  return context;
}

class EventMarker final : public Marker {
 public:
  explicit EventMarker(const Stream& stream)
      : context_(stream.context()), faults_(stream.faults()), event_(create_event(context_)) {}
  cudaEvent_t event() const { return event_.get(); }

  void place(Backend& queue) override {
    const ContextScope scope(context_);
    check(cudaEventRecord(event(), stream_of(queue).handle()), "record an event");
    faults_ = stream_of(queue).faults();
  }
  bool done() const override {
    const SetupScope scope(context_);
    const cudaError_t status = cudaEventQuery(event());
    if (status != cudaErrorNotReady) check(status, "run queued work");
    return status == cudaSuccess;
  }
  void wait() const override {
    const SetupScope scope(context_);
    check(cudaEventSynchronize(event()), "run queued work");
    faults_.raise();
  }

 private:
  CUcontext context_;
  FaultSlot faults_;
  std::shared_ptr<CUevent_st> event_;
};

class GraphReplay final : public Replay {
 public:
  GraphReplay(Stream& stream, const std::function<void()>& calls)
      : stream_(stream), graph_(stream.record(calls)) {}
  void run() const override {
    const ContextScope scope(stream_.context());
    check(cudaGraphLaunch(graph_.get(), stream_.handle()), "replay a recording");
  }

 private:
  const Stream& stream_;
  std::shared_ptr<CUgraphExec_st> graph_;
};

class CudaBackend final : public Backend, WaitingKernels, StripKernel {
 public:
  template <class... Borrowed>
  explicit CudaBackend(CUcontext context, Borrowed... stream)
      : stream_(context, stream...), device_(describe_device(stream_.ordinal())) {
    check(cudaDeviceGetAttribute(&coherent_, cudaDevAttrPageableMemoryAccessUsesHostPageTables,
                                 device_.ordinal),
          "read a device's properties");
  }
  Stream& stream() { return stream_; }

  const DeviceInfo& device() const override { return device_; }
  void* native_stream() const override { return stream_.handle(); }

  void wait() override {
    stream_.synchronize();
    stream_.faults().raise();
  }
  std::unique_ptr<Marker> make_marker() override { return std::make_unique<EventMarker>(stream_); }
  void wait_for(const Marker& marker) override {
    const auto* event = dynamic_cast<const EventMarker*>(&marker);
    if (event == nullptr) return marker.wait();
    const ContextScope scope(stream_.context());
    check(cudaStreamWaitEvent(stream_.handle(), event->event()), "order two queues");
  }
  bool capturing() const override {
    const ContextScope scope(stream_.context());
    return stream_.capturing();
  }

  Memory allocate(std::size_t bytes) override { return stream_.allocate(bytes); }
  Memory allocate_host(std::size_t bytes) override { return stream_.allocate_host(bytes); }
  Memory allocate_temporary(std::size_t bytes) override { return stream_.allocate_temporary(bytes); }
  void release_temporaries() noexcept override { stream_.release_temporaries(); }
  void* staging(std::size_t bytes) override {
    const ContextScope scope(stream_.context());
    return stream_.staging(bytes);
  }
  bool shares_host_memory() const override { return false; }
  bool reaches(const void* address) const override {
    const ContextScope scope(stream_.context());
    const CudaResidence found = cuda_residence(driver().pointer_attributes, address);
    if (found.type == 0) return coherent_ != 0;
    return found.device_address == reinterpret_cast<CUdeviceptr>(address) || found.managed != 0 ||
           (found.type == CU_MEMORYTYPE_DEVICE && found.ordinal == device_.ordinal);
  }
  void copy(const void* from, std::size_t bytes, void* to) override {
    const ContextScope scope(stream_.context());
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_.handle()), "copy memory");
  }
  void send(const void* from, std::size_t bytes, void* to) override {
    const SetupScope scope(stream_.context());  // it waits for an event
    sender_.send(stream_, from, bytes, to);
  }

  Launcher& launcher() override { return launcher_; }
  bool sort(SortJob& job) override {
    enter(cuda::sort, job);
    return true;
  }
  const FaultSlot& faults() const override { return stream_.faults(); }

  bool gemm(const GemmProblem& problem) override {
    const ContextScope scope(stream_.context());
    if (suits_vendor(problem) && vendor_.run(problem)) return true;
    if (is_mixed(problem)) {
      tiled_gemm(stream_, problem);
    } else if (const int parts = deep_parts(problem, stream_.limits()); parts > 0) {
      deep_gemm(stream_, problem, parts);
    } else if (suits_gemv(problem)) {
      gemv(stream_, problem, gemv_tiling(problem, stream_.limits()));
    } else {
      cuda::gemm(stream_, gemm_kernels_, problem);
    }
    return true;
  }
  bool copy_elements(const CopyProblem& problem) override {
    const bool adds = suits_axpy(problem);
    if (!adds && !suits_transposition(problem)) return false;
    enter(adds ? cuda::axpy : transpose, problem);
    return true;
  }
  bool spmm(const SpmmProblem& problem) override {
    if (!suits_spmm_kernel(problem)) return false;
    enter(cuda::spmm, problem, select_spmm(problem, stream_.limits()));
    return true;
  }
  bool wants_row_major(const SpmmProblem& problem) const override { return repays_row_major(problem); }
  bool multiply_stack(const StackProblem& problem) override {
    enter(cuda::multiply_stack, stack_kernels_, problem);
    return true;
  }
  StackTuning* stack_tuning() override { return &stack_tuning_; }
  StripKernel* strip_kernel() override { return stream_.limits().fast_doubles ? this : nullptr; }
  PanelWidths panel_widths(ScalarType type, Index rows) const override {
    return cuda::panel_widths(type, rows);
  }
  bool eliminate(const Elimination& problem) override {
    const ContextScope scope(stream_.context());
    return cuda::eliminate(stream_, problem);
  }
  LargeFactoriser* large_factoriser() override { return VendorLu::is_present() ? &vendor_lu_ : nullptr; }
  bool solve_small(const SmallTriangle& problem) override {
    if (problem.b.cols < 16 || problem.b.rows < 12) return false;
    enter(cuda::solve_small, problem);
    return true;
  }
  WaitingKernels* waiting_kernels() override { return this; }

 private:
  template <class Operation, class... Arguments>
  void enter(Operation operation, Arguments&&... arguments) {
    const ContextScope scope(stream_.context());
    operation(stream_, arguments...);
  }

  void multiply(const StripProblem& problem) override { enter(multiply_strips, problem); }
  void find_levels(const SparsePattern& pattern, unsigned* level) override {
    enter(cuda::find_levels, pattern, level);
  }
  void factor(const IluProblem& problem) override { enter(cuda::factor, problem); }
  void solve(const SolveProblem& problem) override {
    enter(cuda::solve, problem, route_solve(problem, stream_.limits()));
  }
  double solve_microseconds(ScalarType type, const SlicedShape& shape) const override {
    return std::min(microseconds_on_grid(type, shape, 1),
                    microseconds_in_block(type, shape, 1, stream_.limits()));
  }

  std::unique_ptr<Replay> record(const std::function<void()>& calls) override {
    const ContextScope scope(stream_.context());
    return std::make_unique<GraphReplay>(stream_, calls);
  }

  Stream stream_;
  DeviceInfo device_;
  int coherent_ = 0;  // the device shares the host's page tables, so it reaches any host memory
  GemmKernels gemm_kernels_{compilations_left};
  StackKernels stack_kernels_{compilations_left};
  CudaStackTuning stack_tuning_{stream_};
  Sender sender_;
  VendorGemm vendor_{stream_};
  VendorLu vendor_lu_{stream_};
  CudaLauncher launcher_{stream_, device_.memory};
};

struct Survey {
  std::vector<DeviceInfo> usable;
  std::string last_failure;
};

Survey survey() {
  Survey found;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      found.last_failure = error.what();
    }
  };
  int count = 0;
  attempt([&] { count = device_count(); });
  for (int i = 0; i < count; ++i) attempt([&] { found.usable.push_back(describe_device(i)); });
  return found;
}

}  // namespace

Stream& stream_of(Backend& queue) { return static_cast<CudaBackend&>(queue).stream(); }

std::vector<DeviceInfo> devices() { return survey().usable; }

void describe(LibraryInfo& info) {
  info.back_ends.emplace_back("cuda");
  if (const Survey found = survey(); found.usable.empty()) info.device_status = found.last_failure;
  info.kernel_compiler = jit_mode() == JitMode::off ? "none (SMALTI_JIT=off)" : compiler_name();
  info.kernel_cache = DiskCache::default_folder().string();
}

std::shared_ptr<Backend> make_backend(int ordinal) {
  return std::make_shared<CudaBackend>(primary_context(ordinal));
}

std::shared_ptr<Backend> borrow_stream(CUstream_st* stream) {
  device_count();
  CUcontext context = nullptr;
  if (stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread) {
    check(driver().get_context(&context), "find the current device");
  } else {
    check(driver().stream_context(stream, &context), "find a stream's device");
  }
  return std::make_shared<CudaBackend>(context != nullptr ? context : primary_context(0), stream);
}

}  // namespace smalti::detail::cuda
