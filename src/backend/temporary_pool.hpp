// Temporary arrays for a device whose runtime has no pool in a queue's order. A freed array serves the
// queue's later work, which runs after the work that used it. That spares a GPU its waits, and a CPU its page
// faults.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "backend/backend.hpp"

namespace smalti::detail {

/// Its arrays may be freed on any thread.
class TemporaryPool {
 public:
  explicit TemporaryPool(std::function<Memory(std::size_t)> allocate) : allocate_(std::move(allocate)) {}

  Memory allocate(std::size_t bytes) {
    if (bytes == 0) return nullptr;
    bytes = round_up(bytes, 256);
    Arrays::node_type node = take_idle(bytes);
    if (node.empty()) {
      trim();  // so that what lies idle never adds much to the peak
      Arrays fresh;
      node = fresh.extract(fresh.emplace(bytes, allocate_(bytes)));
    }
    void* const data = node.mapped().get();
    return {data, [this, held = std::move(node)](void* /*data*/) mutable {
              const std::lock_guard lock(mutex_);
              idle_.insert(std::move(held));
            }};
  }

  /// Frees the largest idle arrays until at most `kept` bytes are left.
  void trim() noexcept {
    const std::lock_guard lock(mutex_);
    std::size_t total = 0;
    auto first = idle_.begin();
    while (first != idle_.end() && (total += first->first) <= kept) ++first;
    idle_.erase(first, idle_.end());
  }

 private:
  using Arrays = std::multimap<std::size_t, Memory>;
  static constexpr std::size_t kept = 32 << 20;  // so that small set-ups need no fresh memory

  Arrays::node_type take_idle(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto found = idle_.lower_bound(bytes);
    return found != idle_.end() && found->first <= bytes + bytes / 2 ? idle_.extract(found)
                                                                     : Arrays::node_type();
  }

  std::function<Memory(std::size_t)> allocate_;
  std::mutex mutex_;
  Arrays idle_;
};

}  // namespace smalti::detail
