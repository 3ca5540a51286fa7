#include "cuda/stream.hpp"

#include <atomic>
#include <cstring>

#include "support/message.hpp"
#include "support/scoped_value.hpp"

namespace smalti::detail::cuda {
namespace {

int ordinal_of(CUcontext context) {
  const ContextScope scope(context);
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "find a stream's device");
  return ordinal;
}

DeviceLimits limits_of(int ordinal) {
  const auto get = [&](cudaDeviceAttr attribute) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, attribute, ordinal), "read a device's limits");
    return value;
  };
  return {10 * get(cudaDevAttrComputeCapabilityMajor) + get(cudaDevAttrComputeCapabilityMinor),
          get(cudaDevAttrMultiProcessorCount),
          get(cudaDevAttrMaxThreadsPerMultiProcessor),
          get(cudaDevAttrMaxSharedMemoryPerBlockOptin),
          get(cudaDevAttrMaxSharedMemoryPerMultiprocessor),
          get(cudaDevAttrSingleToDoublePrecisionPerfRatio) <= 2};
}

/// Both of CUDA's release functions wait for the work that may use the memory. Their errors are dropped:
/// at exit the runtime may be gone already.
Memory own(void* block, CUcontext context, cudaError_t (*release)(void*)) {
  return {block, [context, release](void* data) {
            const SetupScope scope(context);
            release(data);
          }};
}

}  // namespace

void FaultSlot::raise() const {
  std::atomic_ref<Index> word(*singular_row());
  if (word.load() == 0) return;
  if (const Index found = word.exchange(0); found != 0) throw SingularMatrix(found - 1);
}

Stream::Stream(CUcontext context, cudaStream_t borrowed)
    : context_(context),
      ordinal_(ordinal_of(context)),
      limits_(limits_of(ordinal_)),
      setup_(create_stream()),
      handle_(borrowed),
      faults_(allocate_host(sizeof(Index))) {}

Stream::Stream(CUcontext context) : Stream(context, nullptr) {
  owned_ = create_stream();
  handle_ = owned_.get();
}

Stream::~Stream() = default;

void Stream::Destroy::operator()(cudaStream_t stream) const {
  const SetupScope scope(context);
  cudaStreamDestroy(stream);
}

Stream::Owned Stream::create_stream() const {
  const SetupScope scope(context_);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return Owned(stream, Destroy{context_});
}

bool Stream::capturing() const {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(handle_, &status), "query a stream");
  return status != cudaStreamCaptureStatusNone;
}

void Stream::synchronize() const {
  const SetupScope scope(context_);
  check(cudaStreamSynchronize(handle_), "run queued work");
}

std::shared_ptr<CUgraphExec_st> Stream::record(const std::function<void()>& calls) {
  // The default stream cannot be captured, so another stands in for it meanwhile.
  const Owned stand_in = handle_ == nullptr || handle_ == cudaStreamLegacy ? create_stream() : nullptr;
  const ScopedValue stream(handle_, stand_in ? stand_in.get() : handle_);
  const ScopedValue flag(recording_, true);
  check(cudaStreamBeginCapture(handle_, cudaStreamCaptureModeRelaxed), "begin a recording");
  std::exception_ptr failure;
  try {
    calls();
  } catch (...) {
    failure = std::current_exception();
  }
  cudaGraph_t captured = nullptr;
  const cudaError_t status = cudaStreamEndCapture(handle_, &captured);
  const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> graph(captured, cudaGraphDestroy);
  if (failure) std::rethrow_exception(failure);
  check(status, "end a recording");
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph.get(), 0), "prepare a recording");
  return {executable, [context = context_](cudaGraphExec_t old) {
            const SetupScope scope(context);
            cudaGraphExecDestroy(old);
          }};
}

Memory Stream::upload(const void* data, std::size_t bytes) const {
  if (bytes == 0) return nullptr;
  const SetupScope scope(context_);
  void* block = nullptr;
  if (const cudaError_t status = cudaMalloc(&block, bytes); status != cudaSuccess) {
    check(status, message("allocate ", bytes, " bytes on cuda:", ordinal_).c_str());
  }
  Memory memory = own(block, context_, cudaFree);
  check(data != nullptr ? cudaMemcpyAsync(block, data, bytes, cudaMemcpyDefault, setup_.get())
                        : cudaMemsetAsync(block, 0, bytes, setup_.get()),
        "fill new memory");
  check(cudaStreamSynchronize(setup_.get()), "fill new memory");
  return memory;
}

Memory Stream::allocate(std::size_t bytes) const { return upload(nullptr, bytes); }

Memory Stream::allocate_host(std::size_t bytes) const {
  if (bytes == 0) return nullptr;
  const SetupScope scope(context_);
  void* block = nullptr;
  if (const cudaError_t status = cudaHostAlloc(&block, bytes, cudaHostAllocMapped | cudaHostAllocPortable);
      status != cudaSuccess) {
    check(status, message("allocate ", bytes, " bytes of pinned host memory").c_str());
  }
  return own(std::memset(block, 0, bytes), context_, cudaFreeHost);
}

void* Stream::reserve(Buffer& buffer, std::size_t bytes) {
  if (bytes > buffer.bytes) {
    const std::size_t size = larger(bytes, larger<std::size_t>(2 * buffer.bytes, 1U << 16U));
    Memory memory = allocate(size);
    if (buffer.captured || capturing()) outgrown_.push_back(buffer.memory);
    buffer = {std::move(memory), size};
  }
  buffer.captured = buffer.captured || capturing();
  return buffer.memory.get();
}

void Stream::fill(void* data, int byte, std::size_t bytes) const {
  check(cudaMemsetAsync(data, byte, bytes, handle_), "fill memory");
}

}  // namespace smalti::detail::cuda
