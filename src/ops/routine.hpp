// A quick test that most dense calls pass. It implies what `Checks::shapes` and `Checks::access` ask, which
// would take longer than a small product. A call that fails it goes through those, and may still be valid.
#pragma once

#include <cstdint>

#include "backend/backend.hpp"
#include "ops/overlap.hpp"

namespace smalti::detail {

class RoutineTest {
 public:
  RoutineTest(const Backend& backend, ScalarType type)
      : backend_(backend), bytes_(size_of(type)), alignment_(alignment_of(type)) {}

  /// The array is strided, not empty and not huge, runs forwards, and lies where the device can use it.
  [[gnu::always_inline]] bool readable(const Dense& a) const {
    const auto last = [](Index extent) { return static_cast<std::uint64_t>(extent) - 1; };
    const auto strides = static_cast<std::uint64_t>(a.item_stride | a.row_stride | a.col_stride);
    return !a.indirect && (last(a.count) | last(a.rows) | last(a.cols)) < 1U << 24U && strides < 1U << 28U &&
           a.data != nullptr && (begin(a) & (alignment_ - 1)) == 0 && backend_.reaches(a.data);
  }

  /// All are readable, the output's columns or rows lie one after another, and no input lies among them.
  template <class... Inputs>
  [[gnu::always_inline]] bool accessible(const Dense& output, const Inputs&... inputs) const {
    if (!readable(output) || !is_nested(output)) return false;
    [[maybe_unused]] const std::uintptr_t output_end = end(output);
    return ((readable(inputs) && (begin(inputs) >= output_end || end(inputs) <= begin(output))) && ...);
  }

 private:
  static std::uintptr_t begin(const Dense& a) { return reinterpret_cast<std::uintptr_t>(a.data); }
  std::uintptr_t end(const Dense& a) const {
    const Index last =
        (a.count - 1) * a.item_stride + (a.rows - 1) * a.row_stride + (a.cols - 1) * a.col_stride;
    return begin(a) + (last + 1) * bytes_;
  }

  const Backend& backend_;
  Index bytes_;
  Index alignment_;
};

/// Whether the factor is a number that the host holds.
constexpr bool is_number(const Factor& factor) { return !factor.in_memory && !factor.per_item; }

constexpr bool have_one_shape(const Dense& a, const Dense& b) {
  return a.count == b.count && a.rows == b.rows && a.cols == b.cols;
}

}  // namespace smalti::detail
