// The SYCL queue: finds devices, and orders copies and waits on an in-order queue.
#include <smalti/detail/team/hardware.hpp>

#include <cstring>
#include <deque>

#include "offload/entry.hpp"
#include "offload/runtime.hpp"
#include "support/message.hpp"
#include "sycl/usm_context.hpp"

namespace smalti::detail::offload {
namespace {

namespace about = sycl::info::device;
constexpr int sub_group = SMALTI_SYCL_SUB_GROUP;

template <class Calls>
decltype(auto) checked(const char* aim, const Calls& calls) {
  try {
    return calls();
  } catch (const sycl::exception& error) {
    const std::string text = message("SYCL failed to ", aim, ": ", error.what());
    if (error.code() == sycl::errc::memory_allocation) throw OutOfMemory(text);
    throw DeviceError(text);
  }
}

/// GPUs first. One that Level Zero and OpenCL both drive is listed for each, in the runtime's order.
std::vector<sycl::device> all_devices() {
  std::vector<sycl::device> all = checked("find a device", [] { return sycl::device::get_devices(); });
  std::ranges::stable_partition(all, [](const sycl::device& device) { return device.is_gpu(); });
  return all;
}

/// What smalti needs and the device has not, or nothing.
std::string lack_of(const sycl::device& device) {
  if (!device.has(sycl::aspect::fp64)) return "double precision";
  if (!device.has(sycl::aspect::atomic64)) return "64-bit atomics";
  if (std::ranges::count(device.get_info<about::atomic_memory_order_capabilities>(),
                         sycl::memory_order::acq_rel) == 0 ||
      std::ranges::count(device.get_info<about::atomic_memory_scope_capabilities>(),
                         sycl::memory_scope::device) == 0)
    return "atomics that order memory among work-groups";
  if (!device.has(sycl::aspect::usm_device_allocations) || !device.has(sycl::aspect::usm_host_allocations))
    return "unified shared memory";
  if (!std::ranges::contains(device.get_info<about::sub_group_sizes>(), sub_group))
    return message("sub-groups of ", sub_group, "; build smalti with another SMALTI_SYCL_SUB_GROUP");
  return "";
}

DeviceInfo describe(const sycl::device& device, int ordinal) {
  return {DeviceKind::sycl,
          ordinal,
          device.get_info<about::name>(),
          device.get_platform().get_info<sycl::info::platform::name>(),
          static_cast<int>(device.get_info<about::max_compute_units>()),
          device.get_info<about::global_mem_size>(),
          device.is_gpu()};
}

/// A sub-device takes the ordinal of the device that it is part of.
int ordinal_of(sycl::device device) {
  const std::vector<sycl::device> all = all_devices();
  while (!std::ranges::contains(all, device)) device = device.get_info<about::parent_device>();
  return static_cast<int>(std::ranges::find(all, device) - all.begin());
}

Traits traits_of(const sycl::device& device) {
  const DeviceInfo info = describe(device, ordinal_of(device));
  if (const std::string lack = lack_of(device); !lack.empty())
    throw DeviceError(message(device_label(info), " (", info.name, ") has no ", lack));
  const auto local = static_cast<Index>(device.get_info<about::local_mem_size>());
  const auto largest = static_cast<Index>(device.get_info<about::max_mem_alloc_size>());
  constexpr Index most_blocks = Index{1} << 20;  // so that a work-item's number fits an int
  // A block gets half, since a runtime may keep some for itself and says so only by failing.
  return {
      info,
      {info.units, std::min(static_cast<Index>(info.memory), 8 * largest), sub_group, 4 * local, most_blocks},
      std::max<Index>(local / 2, std::min<Index>(local, 46 << 10)),
      sub_group};
}

class EventMarker final : public Marker {
 public:
  const sycl::event& event() const { return event_; }
  bool is_in(const sycl::context& context) const { return context_ == context; }

  void place(Backend& queue) override {
    sycl::queue& native = *static_cast<sycl::queue*>(queue.native_stream());
    event_ = checked("record an event", [&] { return native.ext_oneapi_submit_barrier(); });
    context_ = native.get_context();
    faults_ = queue.faults();
  }
  bool done() const override {
    return checked("query an event", [&] {
      return event_.get_info<sycl::info::event::command_execution_status>() ==
             sycl::info::event_command_status::complete;
    });
  }
  void wait() const override {
    checked("run queued work", [&] { sycl::event(event_).wait_and_throw(); });
    if (faults_) faults_->raise();
  }

 private:
  sycl::event event_;
  std::optional<sycl::context> context_;
  std::optional<FaultSlot> faults_;
};

class SyclRuntime final : public Runtime {
 public:
  SyclRuntime(const sycl::queue& queue, bool owned)
      : queue_(queue),
        traits_(traits_of(queue.get_device())),
        reaches_all_(queue.get_device().has(sycl::aspect::usm_system_allocations)),
        context_(SyclContext::of(queue.get_context())),
        enrolment_(context_.enrol(queue, owned)) {}

  const Traits& traits() const override { return traits_; }
  void* native() override { return &queue_; }
  void guard(const std::function<void()>& calls) override { checked("launch a kernel", calls); }

  Memory allocate(std::size_t bytes) override { return allocate(bytes, sycl::usm::alloc::device); }
  Memory allocate_host(std::size_t bytes) override { return allocate(bytes, sycl::usm::alloc::host); }
  void clear(void* data, std::size_t bytes) override {
    checked("clear new memory", [&] { queue_.memset(data, 0, bytes).wait_and_throw(); });
  }
  bool reaches(const void* address) const override {
    const sycl::usm::alloc kind = context_.kind_of(address);
    if (kind != sycl::usm::alloc::device) return kind != sycl::usm::alloc::unknown || reaches_all_;
    return checked("find a pointer's device", [&] {
      const sycl::device owner = sycl::get_pointer_device(address, context_.handle());
      return owner == queue_.get_device() || ordinal_of(owner) == traits_.device.ordinal;
    });
  }
  void copy(const void* from, std::size_t bytes, void* to) override {
    checked("copy memory", [&] {
      sycl::event copied = queue_.memcpy(to, from, bytes);
      constexpr auto unknown = sycl::usm::alloc::unknown;
      if (context_.kind_of(from) == unknown || context_.kind_of(to) == unknown) copied.wait_and_throw();
    });
  }
  void send(const void* from, std::size_t bytes, void* to) override {
    constexpr std::size_t most_in_flight = 16;
    checked("copy memory", [&] {
      Parcel parcel;
      if (parcels_.size() == most_in_flight) {
        parcels_.front().sent.wait();
        parcel = std::move(parcels_.front());
        parcels_.pop_front();
      }
      parcel.bytes.assign(static_cast<const char*>(from), static_cast<const char*>(from) + bytes);
      Parcel& kept = parcels_.emplace_back(std::move(parcel));
      kept.sent = queue_.memcpy(to, kept.bytes.data(), bytes);
    });
  }

  void wait() override {
    checked("run queued work", [&] { queue_.wait_and_throw(); });
  }
  std::unique_ptr<Marker> make_marker() override { return std::make_unique<EventMarker>(); }
  void wait_for(const Marker& marker) override {
    const auto* event = dynamic_cast<const EventMarker*>(&marker);
    if (event == nullptr || !event->is_in(context_.handle())) return marker.wait();
    checked("order two queues", [&] { queue_.ext_oneapi_submit_barrier({event->event()}); });
  }

 private:
  struct Parcel {
    std::vector<char> bytes;
    sycl::event sent;
  };

  Memory allocate(std::size_t bytes, sycl::usm::alloc kind) {
    Memory memory =
        checked("allocate memory", [&] { return context_.allocate(bytes, queue_.get_device(), kind); });
    if (memory) return memory;
    throw OutOfMemory(message("cannot allocate ", bytes, " bytes ",
                              kind == sycl::usm::alloc::host ? "of host memory for " : "on ",
                              device_label(traits_.device)));
  }

  sycl::queue queue_;
  Traits traits_;
  bool reaches_all_;
  SyclContext& context_;
  std::deque<Parcel> parcels_;
  std::shared_ptr<void> enrolment_;  // whose end waits for the queue, and so comes before that of the parcels
};

std::shared_ptr<Backend> backend_on(const sycl::queue& queue, bool owned) {
  return make_backend(checked("open a device", [&] { return std::make_unique<SyclRuntime>(queue, owned); }));
}

class SyclPlatform final : public Platform {
  DeviceKind kind() const override { return DeviceKind::sycl; }

  std::vector<DeviceInfo> devices() const override {
    std::vector<DeviceInfo> usable;
    for (int ordinal = 0; const sycl::device& device : all_devices()) {
      if (lack_of(device).empty()) usable.push_back(describe(device, ordinal));
      ++ordinal;
    }
    return usable;
  }

  std::shared_ptr<Backend> open(int ordinal) const override {
    const std::vector<sycl::device> all = all_devices();
    if (ordinal < 0 || ordinal >= std::ssize(all))
      throw DeviceError(message("there is no sycl:", ordinal, "; SYCL has ", all.size(), " devices"));
    const auto rethrow = [](const sycl::exception_list& errors) {
      for (const std::exception_ptr& error : errors) std::rethrow_exception(error);
    };
    const sycl::queue queue = checked("create a queue", [&] {
      return sycl::queue(all[ordinal], rethrow, sycl::property::queue::in_order());
    });
    return backend_on(queue, true);
  }

  std::shared_ptr<Backend> borrow(const void* native_queue) const override {
    const auto& queue = *static_cast<const sycl::queue*>(native_queue);
    if (!queue.is_in_order())
      throw InvalidArgument("borrow: the SYCL queue is out of order; make it with property::queue::in_order");
    return backend_on(queue, false);
  }

  bool is_device_only(const void* address) const override { return SyclContext::is_device_only(address); }
};

}  // namespace

const Platform* platform() {
  static const SyclPlatform sycl;
  return &sycl;
}

}  // namespace smalti::detail::offload
