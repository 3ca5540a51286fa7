#include "ops/overlap.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>

#include "backend/arithmetic.hpp"

namespace smalti::detail {
namespace {

struct Axis {
  Index stride;
  Index last;  // positions run from 0 to this
};

std::array<Axis, 3> axes_of(const Dense& a) {
  return {{{a.row_stride, a.rows - 1},
           {a.col_stride, a.cols - 1},
           {a.item_stride, a.indirect ? 0 : a.count - 1}}};
}

/// The question whether `target` is a sum of stride * position over some axes.
class Equation {
 public:
  explicit Equation(Index target) : target_(target) {}

  /// Adds an axis whose positions run from `first` to `last`.
  void add(Index stride, Index first, Index last) {
    target_ -= stride * (stride < 0 ? last : first);
    const Axis axis{magnitude(stride), last - first};
    if (axis.stride == 0 || axis.last == 0) return;
    int at = 0;
    while (at < count_ && axes_[at].stride > axis.stride) ++at;
    if (at < count_ && axes_[at].stride == axis.stride) {
      axes_[at].last += axis.last;
      return;
    }
    for (int i = count_++; i > at; --i) axes_[i] = axes_[i - 1];
    axes_[at] = axis;
  }

  bool has_solution() {
    for (int i = count_ - 1; i >= 0; --i) {
      reach_[i] = reach_[i + 1] + axes_[i].stride * axes_[i].last;
      divisor_[i] = std::gcd(divisor_[i + 1], axes_[i].stride);
    }
    return search(0, target_);
  }

 private:
  // Longest stride first: nested layouts then leave one or two positions to try on each axis.
  bool search(int i, Index rest) {
    if (rest < 0 || rest > reach_[i]) return false;
    if (i == count_) return true;
    if (rest % divisor_[i] != 0) return false;
    const auto [stride, last] = axes_[i];
    for (Index at = std::min(last, rest / stride); at >= 0 && rest - at * stride <= reach_[i + 1]; --at) {
      if (--steps_left_ < 0) return false;
      if (search(i + 1, rest - at * stride)) return true;
    }
    return false;
  }

  Index target_;
  int count_ = 0;
  int steps_left_ = 2000;  // keeps the worst check under a kernel launch or two
  std::array<Axis, 7> axes_{};
  std::array<Index, 8> reach_{};
  std::array<Index, 8> divisor_{};
};

Index address(const Dense& a) { return static_cast<Index>(reinterpret_cast<std::uintptr_t>(a.data)); }

struct Extent {
  Index begin;
  Index end;
};

Extent extent_of(const Dense& a, Index bytes) {
  Extent extent{address(a), address(a) + bytes};
  for (const auto [stride, last] : axes_of(a))
    (stride < 0 ? extent.begin : extent.end) += stride * last * bytes;
  return extent;
}

}  // namespace

bool overlap(const Dense& a, Index a_bytes, const Dense& b, Index b_bytes) {
  if (a.indirect || b.indirect) return a.indirect && b.indirect && a.data == b.data;
  const Extent x = extent_of(a, a_bytes);
  const Extent y = extent_of(b, b_bytes);
  if (x.end <= y.begin || y.end <= x.begin) return false;

  Equation equation(address(b) - address(a));
  for (const auto [stride, last] : axes_of(a)) equation.add(stride * a_bytes, 0, last);
  for (const auto [stride, last] : axes_of(b)) equation.add(-stride * b_bytes, 0, last);
  equation.add(1, 1 - b_bytes, a_bytes - 1);
  return equation.has_solution();
}

bool overlaps_itself(const Dense& a) {
  if (is_nested(a)) return false;

  const std::array<Axis, 3> axes = axes_of(a);
  // Two positions differ first on some axis, and freely on the later ones.
  for (int first = 0; first < 3; ++first) {
    if (axes[first].last == 0) continue;
    Equation equation(0);
    equation.add(axes[first].stride, 1, axes[first].last);
    for (int i = first + 1; i < 3; ++i) equation.add(axes[i].stride, -axes[i].last, axes[i].last);
    if (equation.has_solution()) return true;
  }
  return false;
}

bool same_elements(const Dense& a, const Dense& b) {
  if (a.data != b.data || a.indirect != b.indirect || a.count != b.count) return false;
  return std::ranges::equal(axes_of(a), axes_of(b), [](Axis x, Axis y) {
    return x.last == y.last && (x.last == 0 || x.stride == y.stride);
  });
}

}  // namespace smalti::detail
