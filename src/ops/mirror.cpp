#include <smalti/detail/mirror.hpp>

#include <array>
#include <mutex>

#include "ops/checks.hpp"
#include "ops/range_set.hpp"

namespace smalti::detail {
namespace {

Side other(Side side) { return side == Side::host ? Side::device : Side::host; }

void check_range(Index first, Index count, Index size) {
  if (first < 0 || count < 0 || first > size - count) {
    throw InvalidArgument(message("container: the part has first = ", first, " and count = ", count,
                                  "; it must lie within 0 to ", size));
  }
}

}  // namespace

// A CPU queue has one copy for both sides, and keeps the same books, so that a missing transfer shows there.
struct Mirror::State {
  std::shared_ptr<Backend> backend;
  Index count = 0;
  Index unit_size = 0;
  Index unit_bytes = 0;
  Memory device;
  Memory host;  // pinned memory is slow to get, so it is made on first use
  std::once_flag host_made;
  std::array<RangeSet, 2> stale_sets;
  std::unique_ptr<Marker> last_transfer;

  RangeSet& stale(Side side) { return stale_sets[static_cast<int>(side)]; }

  char* address(Side side, Index first) {
    const bool separate = side == Side::host && !backend->shares_host_memory();
    if (separate) std::call_once(host_made, [&] { host = backend->allocate_host(count * unit_bytes); });
    return static_cast<char*>((separate ? host : device).get()) + first * unit_bytes;
  }
};

Mirror::Mirror() noexcept = default;
Mirror::Mirror(Mirror&& other) noexcept = default;
Mirror& Mirror::operator=(Mirror&& other) noexcept = default;
Mirror::~Mirror() = default;

Mirror::Mirror(const Queue& q, Index count, Index unit_size, std::size_t element_bytes)
    : state_(std::make_unique<State>()) {
  if (count < 0 || unit_size < 0) {
    throw InvalidArgument(
        message("container: a size is ", smaller(count, unit_size), "; it must be 0 or more"));
  }
  Index bytes = 0;
  if (__builtin_mul_overflow(unit_size, element_bytes, &state_->unit_bytes) ||
      __builtin_mul_overflow(state_->unit_bytes, count, &bytes)) {
    throw OutOfMemory(message("container: ", unit_size, " x ", count, " elements pass 2^63 bytes"));
  }
  state_->backend = q.backend();
  state_->count = count;
  state_->unit_size = unit_size;
  state_->device = q.backend()->allocate(bytes);
}

Index Mirror::count() const { return state_ ? state_->count : 0; }
Index Mirror::unit_size() const { return state_ ? state_->unit_size : 0; }

const void* Mirror::read(Side side, Index first, Index count) const {
  check_range(first, count, this->count());
  if (count == 0 || unit_size() == 0) return nullptr;
  if (const auto at = state_->stale(side).first_in(first, first + count)) {
    const char* name = side == Side::host ? "host" : "device";
    throw StaleData(message("container: the ", name, " side is out of date from position ", *at, "; call to_",
                            name, " first, and use const_host or const_device to only read"));
  }
  if (side == Side::host && state_->last_transfer) state_->last_transfer->wait();
  return state_->address(side, first);
}

void* Mirror::write(Side side, Index first, Index count) {
  if (read(side, first, count) == nullptr) return nullptr;
  state_->stale(other(side)).insert(first, first + count);
  return state_->address(side, first);
}

void Mirror::transfer(const Queue& q, Side to, Index first, Index count) {
  check_range(first, count, this->count());
  if (count == 0 || unit_size() == 0) return;
  State& s = *state_;
  Backend& queue = *q.backend();
  if (!same_device(queue.device(), s.backend->device())) {
    throw InvalidArgument(message("container: the queue is on ", device_label(queue.device()),
                                  ", but the container is on ", device_label(s.backend->device())));
  }
  if (!queue.shares_host_memory()) {
    const bool now = !queue.capturing();
    // One marker covers all transfers because each follows the last, whichever queue that was on.
    if (now && s.last_transfer) queue.wait_for(*s.last_transfer);
    queue.copy(s.address(other(to), first), count * s.unit_bytes, s.address(to, first));
    if (now && !s.last_transfer) s.last_transfer = queue.make_marker();
    if (now) s.last_transfer->place(queue);
  }
  for (RangeSet& stale : s.stale_sets) stale.erase(first, first + count);
}

}  // namespace smalti::detail
