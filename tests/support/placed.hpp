// Random operands in awkward layouts, with poison in every gap.
#pragma once

#include <algorithm>
#include <cstring>
#include <numeric>

#include "support/device.hpp"

namespace smalti::testing {

struct Layout {
  Index count, rows, cols;
  Index row_stride, col_stride, item_stride;
  Index lead = 0;  ///< Elements before the first, which sets the alignment.
  bool indirect = false;

  friend std::ostream& operator<<(std::ostream& out, const Layout& l) {
    return out << l.count << " of " << l.rows << "x" << l.cols << " strides " << l.item_stride << ","
               << l.row_stride << "," << l.col_stride << " lead " << l.lead
               << (l.indirect ? " indirect" : "");
  }
};

inline Layout packed_layout(Index count, Index rows, Index cols, bool row_major = false) {
  return {count, rows, cols, row_major ? cols : 1, row_major ? 1 : rows, rows * cols};
}

/// Mostly the layouts that users have, and sometimes gaps within a column or a negative stride.
inline Layout random_layout(Random& random, Index count, Index rows, Index cols,
                            bool may_be_indirect = true) {
  const bool row_major = pick(random, 0, 2) == 0;
  if (pick(random, 0, 3) == 0) return packed_layout(count, rows, cols, row_major);
  const auto sign = [&] { return pick(random, 0, 15) == 0 ? -1 : 1; };
  const auto gap = [&] { return pick(random, 0, 1) * pick(random, 1, 5); };
  const Index inner = pick(random, 0, 9) == 0 ? 2 : 1;
  const Index outer = inner * (row_major ? cols : rows) + gap();
  Layout layout{count,          rows,           cols,
                inner * sign(), outer * sign(), (outer * (row_major ? rows : cols) + gap()) * sign(),
                gap()};
  if (row_major) std::swap(layout.row_stride, layout.col_stride);
  layout.indirect = may_be_indirect && count > 0 && pick(random, 0, 2) == 0;
  return layout;
}

/// A batch on the device, and what it held at first on the host. The items of a pointer array are shuffled.
template <class T>
class Placed {
 public:
  Placed(const Queue& q, const Layout& layout, Random& random)
      : q_(q), layout_(layout), starts_(layout.count) {
    Index origin = layout.lead;
    Index size = layout.lead + 1;
    for (const auto& [extent, stride] :
         {std::pair(layout.count, layout.item_stride), std::pair(layout.rows, layout.row_stride),
          std::pair(layout.cols, layout.col_stride)}) {
      const Index span = std::max<Index>(extent - 1, 0) * std::abs(stride);
      size += span;
      if (stride < 0) origin += span;
    }
    for (Index i = 0; i < layout.count; ++i) starts_[i] = origin + i * layout.item_stride;
    if (layout.indirect) std::shuffle(starts_.begin(), starts_.end(), random);
    host_.assign(size, make<T>(nan, nan));
    for_each([&](Index item, Index i, Index j) { (*this)(item, i, j) = random_value<T>(random); });

    device_ = Vector<T>(q, size);
    T* data = device_.device().data();
    upload();
    view_ =
        batch(MatrixView<T>(data + origin, layout.rows, layout.cols, layout.row_stride, layout.col_stride),
              layout.count, layout.item_stride);
    if (layout.indirect) {
      std::vector<T*> pointers;
      for (const Index start : starts_) pointers.push_back(data + start);
      pointers_ = Vector<T*>(q, layout.count);
      q.copy(pointers.data(), layout.count, pointers_.device().data());
      q.wait();
      view_ = BatchView<T>(pointers_.const_device().data(), layout.count, view_.layout());
    }
  }

  BatchView<T> batch_view() const { return view_; }
  MatrixView<T> matrix() const { return view_.layout(); }
  VectorView<T> vector() const { return matrix().col(0); }

  T& operator()(Index item, Index i, Index j) { return host_[place(item, i, j)]; }
  Wide<T> wide(Index item, Index i, Index j) const { return widen(host_[place(item, i, j)]); }
  void poison() {
    std::fill(host_.begin(), host_.end(), make<T>(nan, nan));
    upload();
  }
  /// Sets the device to the host's values.
  void upload() {
    q_.copy(host_.data(), std::ssize(host_), device_.device().data());
    q_.wait();
  }

  /// Whether the device's elements are within `tolerance` of `expected(item, i, j)`, an ExactSum, and every
  /// gap is untouched. From the second call on, the bits must also be those of the first.
  template <class Expected>
  ::testing::AssertionResult holds(const Expected& expected, double tolerance) {
    std::vector<T> found = device_.to_vector(q_);
    if (!first_result_.empty()) {
      return same_bits(found, first_result_)
                 ? ::testing::AssertionSuccess()
                 : ::testing::AssertionFailure() << "the bits differ between runs";
    }
    first_result_ = found;
    ::testing::AssertionResult verdict = ::testing::AssertionSuccess();
    for_each([&](Index item, Index i, Index j) {
      T& value = found[place(item, i, j)];
      ExactSum<T> sum = expected(item, i, j);
      if (sizeof(T) == 2) sum.size += 0x1p-14L;  // half's subnormal numbers
      if (verdict && sum.error_of(widen(value)) > tolerance) {
        verdict = ::testing::AssertionFailure() << "item " << item << " (" << i << ", " << j << ") is "
                                                << widen(value) << ", not " << sum.value;
      }
      value = host_[place(item, i, j)];
    });
    if (verdict && !same_bits(found, host_)) return ::testing::AssertionFailure() << "a gap was written";
    return verdict;
  }

 private:
  static bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
    return std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0;
  }
  Index place(Index item, Index i, Index j) const {
    return starts_[item] + i * layout_.row_stride + j * layout_.col_stride;
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (Index item = 0; item < layout_.count; ++item) {
      for (Index j = 0; j < layout_.cols; ++j) {
        for (Index i = 0; i < layout_.rows; ++i) visit(item, i, j);
      }
    }
  }

  Queue q_;
  Layout layout_;
  std::vector<Index> starts_;
  std::vector<T> host_;
  std::vector<T> first_result_;
  Vector<T> device_;
  Vector<T*> pointers_;
  BatchView<T> view_;
};

/// Often 0 or 1, since those have paths of their own.
template <class T>
T random_factor(Random& random, int zeros_in_eight) {
  const Index kind = pick(random, 0, 7);
  return kind < zeros_in_eight ? make<T>(0) : kind >= 6 ? make<T>(1) : random_value<T>(random);
}

/// Calls `body(x)` or `body(conjugated(x))`.
template <class View, class Body>
void with_conjugation(bool conjugate, const View& x, const Body& body) {
  if (conjugate) {
    body(conjugated(x));
  } else {
    body(x);
  }
}

}  // namespace smalti::testing
