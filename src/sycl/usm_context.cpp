#include "sycl/usm_context.hpp"

#include <atomic>

namespace smalti::detail::offload {
namespace {

std::atomic<SyclContext*> newest{nullptr};

/// For destructors, which drop errors.
void finish(sycl::queue queue, bool takes_errors) noexcept {
  try {
    takes_errors ? queue.wait_and_throw() : queue.wait();
  } catch (const sycl::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace

SyclContext& SyclContext::of(const sycl::context& context) {
  static std::mutex adding;
  const std::scoped_lock lock(adding);
  for (SyclContext* known = newest; known != nullptr; known = known->next_) {
    if (known->context_ == context) return *known;
  }
  newest = new SyclContext(context, newest);
  return *newest;
}

bool SyclContext::is_device_only(const void* address) {
  for (const SyclContext* known = newest; known != nullptr; known = known->next_) {
    if (known->kind_of(address) == sycl::usm::alloc::device) return true;
  }
  return false;
}

std::shared_ptr<void> SyclContext::enrol(const sycl::queue& queue, bool owned) {
  std::unique_lock lock(mutex_);
  const auto place = queues_.insert(queues_.end(), queue);
  lock.unlock();
  return {nullptr, [this, place, owned](void* /*nothing*/) {
            finish(*place, owned);
            const std::scoped_lock inner(mutex_);
            queues_.erase(place);
          }};
}

Memory SyclContext::allocate(std::size_t bytes, const sycl::device& device, sycl::usm::alloc kind) {
  constexpr std::size_t alignment = 128;
  void* const block = sycl::aligned_alloc(alignment, bytes, device, context_, kind);
  return block == nullptr ? nullptr : Memory(block, [this](void* data) { free(data); });
}

void SyclContext::free(void* data) noexcept {
  const std::shared_lock lock(mutex_);
  for (const sycl::queue& queue : queues_) finish(queue, false);
  sycl::free(data, context_);
}

}  // namespace smalti::detail::offload
