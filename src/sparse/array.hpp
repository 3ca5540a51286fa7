// Typed arrays in a queue's memory, for the set-up of sparse plans.
#pragma once

#include <bit>
#include <vector>

#include "backend/backend.hpp"

namespace smalti::detail::sparse {

enum class Lifetime {
  lasting,    ///< Starts as zeros, and serves any queue on the device.
  temporary,  ///< Starts as anything, and serves the queue that made it. It must not outlive that queue.
};

template <class T>
class Array {
 public:
  Array() = default;
  Array(const Queue& q, Index size, Lifetime lifetime = Lifetime::temporary)
      : size_(size),
        memory_(lifetime == Lifetime::lasting ? q.backend()->allocate(bytes())
                                              : q.backend()->allocate_temporary(bytes())) {}

  T* data() const { return static_cast<T*>(memory_.get()); }
  Index size() const { return size_; }
  Index bytes() const { return size_ * Index{sizeof(T)}; }

  /// An array of `size` that starts with the first `count` elements of this one.
  Array resized(const Queue& q, Index count, Index size, Lifetime lifetime) const {
    Array other(q, size, lifetime);
    if (count > 0) q.backend()->copy(data(), count * sizeof(T), other.data());
    return other;
  }

  /// Shares `size` elements of another type, from the one that would be number `first` on.
  template <class Other>
  Array<Other> part(Index first, Index size) const {
    return {size, Memory(memory_, static_cast<Other*>(memory_.get()) + first)};
  }

 private:
  template <class>
  friend class Array;
  Array(Index size, Memory memory) : size_(size), memory_(std::move(memory)) {}

  Index size_ = 0;
  Memory memory_;
};

/// Waits for `q`.
template <class T>
std::vector<T> fetch(const Queue& q, const T* data, Index count) {
  std::vector<T> values(count);
  if (count > 0) q.backend()->copy(data, count * sizeof(T), values.data());
  q.wait();
  return values;
}
template <class T>
T fetch(const Queue& q, const T* data) {
  return fetch(q, data, 1)[0];
}

/// Gives the memory of a set-up's temporary arrays back to the device at the end.
class Temporaries {
 public:
  explicit Temporaries(const Queue& q) : backend_(*q.backend()) {}
  Temporaries(const Temporaries&) = delete;
  Temporaries& operator=(const Temporaries&) = delete;
  ~Temporaries() { backend_.release_temporaries(); }

 private:
  Backend& backend_;
};

/// Whether a plan that is made on `q` takes the portable kernels, on whichever queue it later runs.
inline bool goes_by_levels(const Queue& q) {
  return q.backend()->portable_only() || q.backend()->waiting_kernels() == nullptr;
}

/// The bits that hold the numbers below `count`.
inline int bits_for(Index count) {
  return static_cast<int>(std::bit_width(static_cast<Key>(larger<Index>(count, 2) - 1)));
}

}  // namespace smalti::detail::sparse
