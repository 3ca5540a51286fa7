// How a kernel reports to a host that does not wait for it.
#pragma once

#include <atomic>
#include <memory>

#include <smalti/error.hpp>

namespace smalti::detail {

/// Memory that frees itself, once the work that is queued on it has finished.
using Memory = std::shared_ptr<void>;

/// A word that both sides reach, where a kernel leaves what it found for the next wait to throw.
class FaultSlot {
 public:
  explicit FaultSlot(Memory word) : word_(std::move(word)) {}
  /// A kernel that finds this 0 may store 1 + the row of a zero pivot.
  Index* singular_row() const { return static_cast<Index*>(word_.get()); }
  void raise() const {
    const std::atomic_ref<Index> word(*singular_row());
    if (word.load() == 0) return;
    if (const Index found = word.exchange(0); found != 0) throw SingularMatrix(found - 1);
  }

 private:
  Memory word_;
};

}  // namespace smalti::detail
