// Sums of squares, for norms.
#pragma once

#include <cmath>
#include <type_traits>

#include <smalti/team/nested.hpp>

#include "backend/arithmetic.hpp"

namespace smalti::detail::portable {

/// Squares of doubles, in three sums by size, so that none overflows or vanishes (Blue's method).
struct ScaledSquares {
  double small, medium, large;

  static constexpr double lift = 0x1p600;
  SMALTI_FUNCTION void add(double value) {
    const double size = fabs(value);
    const double lowered = size > 0x1p480 ? size / lift : 0;
    const double lifted = size < 0x1p-500 ? size * lift : 0;
    const double plain = size > 0x1p480 || size < 0x1p-500 ? 0 : size;
    *this = {multiply_add(lifted, lifted, small), multiply_add(plain, plain, medium),
             multiply_add(lowered, lowered, large)};
  }
  SMALTI_FUNCTION ScaledSquares operator+(const ScaledSquares& o) const {
    return {small + o.small, medium + o.medium, large + o.large};
  }
  SMALTI_FUNCTION ScaledSquares& operator+=(const ScaledSquares& o) { return *this = *this + o; }
  SMALTI_FUNCTION double root() const {
    if (large > 0) return sqrt(large + medium / lift / lift) * lift;
    return medium == 0 ? sqrt(small) / lift : hypot(sqrt(medium), sqrt(small) / lift);
  }
};

/// Narrower types have all the range that they need in a double.
template <class T>
struct Squares {
  static constexpr bool wide = sizeof(RealOf<T>) == 8;
  using Sum = std::conditional_t<wide, ScaledSquares, double>;

  SMALTI_FUNCTION static void add_real(double value, Sum& sum) {
    if constexpr (wide) {
      sum.add(value);
    } else {
      sum = multiply_add(value, value, sum);
    }
  }
  SMALTI_FUNCTION void add(T x, T /*same*/, Sum& sum) const {
    if constexpr (is_complex<T>) {
      add_real(x.real, sum);
      add_real(x.imag, sum);
    } else {
      add_real(x, sum);
    }
  }
  SMALTI_FUNCTION static auto finish(const Sum& sum) {
    if constexpr (wide) {
      return sum.root();
    } else {
      return std::conditional_t<is_complex<T>, float, T>(static_cast<float>(sqrt(sum)));
    }
  }
};

/// The norm of some elements, for all who share their range.
template <class T, class Range>
SMALTI_FUNCTION auto norm_across(const Range& range, const T* values) {
  using Sum = typename Squares<T>::Sum;
  Sum total{};
  parallel_reduce(range, [&](Index at, Sum& sum) { Squares<T>().add(values[at], values[at], sum); }, total);
  return Squares<T>::finish(total);
}

}  // namespace smalti::detail::portable
