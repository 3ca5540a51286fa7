// How a kernel reports to a host that does not wait for it.
#pragma once

#include <atomic>
#include <memory>

#include <smalti/error.hpp>

namespace smalti::detail {

/// Memory that frees itself, once the work that is queued on it has finished.
using Memory = std::shared_ptr<void>;

/// Words that both sides reach, where a kernel leaves what it found for the next wait to throw.
class FaultSlot {
 public:
  static constexpr std::size_t bytes = 2 * sizeof(Index);

  explicit FaultSlot(Memory words) : words_(std::move(words)) {}
  /// A kernel that finds this 0 may store 1 + the row of a zero pivot.
  Index* singular_row() const { return static_cast<Index*>(words_.get()); }
  /// A kernel stores 1 here for a block that is not within its pool.
  Index* stray_block() const { return singular_row() + 1; }

  void raise() const {
    if (const Index found = take(singular_row()); found != 0) throw SingularMatrix(found - 1);
    if (take(stray_block()) != 0) {
      throw InvalidArgument(
          "a stack or a list of offsets on the device names a block that is not within its pool, or that is "
          "larger "
          "than the shape given for it");
    }
  }

 private:
  static Index take(Index* place) {
    const std::atomic_ref<Index> word(*place);
    return word.load() == 0 ? 0 : word.exchange(0);
  }

  Memory words_;
};

}  // namespace smalti::detail
