// A SYCL context's memory. SYCL frees at once, whatever is queued, so this knows the queues to wait for.
#pragma once

#include <sycl/sycl.hpp>

#include <list>
#include <mutex>
#include <shared_mutex>

#include "backend/fault_slot.hpp"

namespace smalti::detail::offload {

/// There is one for each context that smalti has used, and it is never destroyed.
class SyclContext {
 public:
  static SyclContext& of(const sycl::context& context);
  /// Whether an address is device memory in any of them. It takes no lock.
  static bool is_device_only(const void* address);

  /// Freeing memory waits for `queue` for as long as the result lives. The errors that an `owned` one still
  /// holds are then dropped, or its destructor would have them thrown.
  std::shared_ptr<void> enrol(const sycl::queue& queue, bool owned);
  /// Null if there is no room.
  Memory allocate(std::size_t bytes, const sycl::device& device, sycl::usm::alloc kind);
  sycl::usm::alloc kind_of(const void* address) const { return sycl::get_pointer_type(address, context_); }
  const sycl::context& handle() const { return context_; }

 private:
  SyclContext(sycl::context context, SyclContext* next) : context_(std::move(context)), next_(next) {}
  void free(void* data) noexcept;

  sycl::context context_;
  SyclContext* next_;
  std::shared_mutex mutex_;
  std::list<sycl::queue> queues_;
};

}  // namespace smalti::detail::offload
