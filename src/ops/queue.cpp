// Queues, and the choice of a back end.
#include <smalti/queue.hpp>

#include <charconv>

#include "cpu/entry.hpp"
#include "cuda/entry.hpp"
#include "ops/checks.hpp"
#include "ops/overlap.hpp"
#include "support/environment.hpp"

namespace smalti {

using detail::message;
namespace cpu = detail::cpu;
namespace gpu = detail::cuda;

namespace {

Queue open(std::string_view device, int local_rank, const char* source) {
  if (local_rank < 0) throw InvalidArgument(message("local_rank is ", local_rank, "; it must be 0 or more"));
  if (device == "cpu") return Queue::cpu();
  if (device == "auto" || device == "cuda") {
    const std::vector<DeviceInfo> gpus = gpu::devices();
    if (!gpus.empty()) return Queue::cuda(gpus[local_rank % gpus.size()].ordinal);
    return device == "auto" ? Queue::cpu() : Queue::cuda();
  }
  if (device.starts_with("cuda:")) {
    int ordinal = -1;
    const char* end = device.data() + device.size();
    if (std::from_chars(device.data() + 5, end, ordinal).ptr == end && ordinal >= 0)
      return Queue::cuda(ordinal);
  }
  if (device == "sycl" || device == "omp") {
    throw DeviceError(message(source, " is \"", device, "\", but this build of smalti has no such back end"));
  }
  throw InvalidArgument(
      message(source, " is \"", device, "\"; it must be auto, cpu, cuda, cuda:N, sycl or omp"));
}

}  // namespace

bool Event::done() const { return marker_ == nullptr || marker_->done(); }
void Event::wait() const {
  if (marker_) marker_->wait();
}

Queue Queue::best(int local_rank) {
  return open(detail::environment("SMALTI_DEVICE", "auto"), local_rank, "SMALTI_DEVICE");
}
Queue Queue::named(std::string_view device, int local_rank) { return open(device, local_rank, "the device"); }
Queue Queue::cpu(int threads) { return Queue(cpu::make_backend(threads, gpu::is_device_only)); }
Queue Queue::cuda(int ordinal) { return Queue(gpu::make_backend(ordinal)); }
Queue Queue::borrow(CUstream_st* stream) { return Queue(gpu::borrow_stream(stream)); }

const DeviceInfo& Queue::device() const { return backend_->device(); }

CUstream_st* Queue::cuda_stream() const {
  if (device().kind != DeviceKind::cuda) {
    throw InvalidArgument(message("cuda_stream: the queue is on ", detail::device_label(device()),
                                  "; only a CUDA queue has a stream"));
  }
  return static_cast<CUstream_st*>(backend_->native_stream());
}

void Queue::wait() const {
  if (backend_->capturing())
    throw InvalidArgument("wait: the queue is being captured; end the capture first");
  backend_->wait();
}

Event Queue::event() const {
  std::shared_ptr<detail::Marker> marker = backend_->make_marker();
  marker->place(*backend_);
  return Event(std::move(marker));
}

void Queue::wait_for(const Event& event) const {
  if (event.marker_) backend_->wait_for(*event.marker_);
}

void Queue::copy_elements(const void* from, Index count, std::size_t size, void* to) const {
  const detail::Checks check(*backend_, "copy", ScalarType::f64);
  const auto bytes = static_cast<Index>(size);
  const detail::Dense source = detail::contiguous(from, count);
  check.shapes({{"from", source, bytes}});
  if (count == 0) return;
  if (from == nullptr || to == nullptr) check.fail("a pointer is null, but the count is ", count);
  if (backend_->shares_host_memory() && !(backend_->reaches(from) && backend_->reaches(to))) {
    check.fail("an end is GPU memory, which cpu cannot reach; copy on that GPU's queue");
  }
  if (detail::overlap(source, bytes, detail::contiguous(to, count), bytes)) {
    check.fail("the ", count, " elements at ", from, " and at ", to, " overlap; they must be apart");
  }
  backend_->copy(from, count * size, to);
}

std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> all = gpu::devices();
  all.insert(all.begin(), Queue::cpu().device());
  return all;
}

LibraryInfo library_info() {
  LibraryInfo info;
  info.version = SMALTI_VERSION;
  info.back_ends = {"cpu"};
  gpu::describe(info);
  return info;
}

}  // namespace smalti
