// Operands for the benchmarks.
#pragma once

#include <algorithm>

#include "backend/backend.hpp"
#include "bench.hpp"

namespace smalti::bench {

/// Random values on the device. They repeat after a prime number of elements, which lets a large array be
/// made by copies, and lets the host know any element without holding them all.
template <class T>
class RandomArray {
 public:
  RandomArray(const Queue& q, Index size, Random& random)
      : q_(q),
        period_(random_values<T>(random, std::min<Index>(size, 65521))),
        size_(size),
        memory_(q.backend()->allocate(size * sizeof(T))),
        data_(static_cast<T*>(memory_.get())) {
    restore();
  }

  T* data() const { return data_; }
  Index size() const { return size_; }
  /// What element i was at first.
  T operator[](Index i) const { return period_[i % period_.size()]; }

  void restore() const { fill(period_); }
  /// For an output that must not be read.
  void poison() const { fill(std::vector<T>(period_.size(), make<T>(std::nan("")))); }

  /// What `count` elements are now.
  std::vector<T> fetch(Index first, Index count) const {
    std::vector<T> found(count);
    q_.copy(data_ + first, count, found.data());
    q_.wait();
    return found;
  }

 private:
  void fill(const std::vector<T>& period) const {
    q_.copy(period.data(), std::ssize(period), data_);
    for (Index done = std::ssize(period); done < size(); done *= 2)
      q_.copy(data_, std::min(done, size() - done), data_ + done);
    q_.wait();
  }

  Queue q_;
  std::vector<T> period_;
  Index size_;
  detail::Memory memory_;  // with no host side, which would take long to pin
  T* data_;
};

/// The error of a sum that was rounded to `T`. Half's subnormal numbers lose more than its precision.
template <class T>
double stored_error(ExactSum<T> sum, T found) {
  if (sizeof(T) == 2) sum.size += 0x1p-14L;
  return sum.error_of(widen(found));
}

/// The positions that a check looks at: all of `count` if they are few, else both ends and random ones.
inline std::vector<Index> sample_of(Index count, Index most, Random& random) {
  std::vector<Index> positions;
  for (Index i = 0; i < std::min(count, most); ++i)
    positions.push_back(count <= most ? i : pick(random, 0, count - 1));
  if (count > most) positions.insert(positions.end(), {0, count - 1});
  return positions;
}

}  // namespace smalti::bench
