// The diagonal of a triangular solve: how it is gathered, and how division stays off the critical path.
#pragma once

#include "backend/problems.hpp"

namespace smalti::detail {

/// Entry `place` of the caller's values.
template <class T>
SMALTI_FUNCTION inline T value_at(const Dense& values, Index place) {
  return conjugate_if(values.conjugate, static_cast<const T*>(values.data)[place * values.row_stride]);
}

/// The sum of the values at `sources[first]` to `sources[last - 1]`, or 1 if there are none.
template <class T>
SMALTI_FUNCTION inline T gather_diagonal(const Dense& values, const Index* sources, Index first, Index last) {
  T sum = number<T>(first == last ? 1 : 0);
  for (Index p = first; p < last; ++p) sum = sum + value_at<T>(values, sources[p]);
  return sum;
}

/// 1 / diagonal, or 0 where that would overflow or lose digits.
template <class T>
SMALTI_FUNCTION inline T safe_reciprocal(T diagonal) {
  using R = RealOf<T>;
  constexpr R limit = static_cast<R>(sizeof(R) == 4 ? 0x1p120 : 0x1p1016);
  R size = 0;
  if constexpr (is_complex<T>) {
    size = magnitude(diagonal.real) + magnitude(diagonal.imag);
  } else {
    size = magnitude(diagonal);
  }
  return size <= limit && size >= 1 / limit ? number<T>(1) / diagonal : T{};
}

/// value / *diagonal, which is read only where `safe_reciprocal` gave 0.
template <class T>
SMALTI_FUNCTION inline T divide(T value, T reciprocal, const T* diagonal) {
  if (__builtin_expect(equals(reciprocal, 0), 0)) return value / *diagonal;
  return value * reciprocal;
}

}  // namespace smalti::detail
