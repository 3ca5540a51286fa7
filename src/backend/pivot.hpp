// How division stays off the critical path of a triangular solve.
#pragma once

#include "backend/arithmetic.hpp"

namespace smalti::detail {

/// Past every row, for where none has a zero pivot.
inline constexpr Index no_row = ~(Index{1} << 63);

/// Whether 1 / diagonal neither overflows nor loses digits.
template <class T>
SMALTI_FUNCTION inline bool has_reciprocal(T diagonal) {
  using R = RealOf<T>;
  constexpr R limit = static_cast<R>(sizeof(R) == 4 ? 0x1p120 : 0x1p1016);
  const R size = modulus(diagonal);
  return size <= limit && size >= 1 / limit;
}

/// A row's result. `pivot` is its diagonal entry if the solve `divides`, and otherwise that entry's
/// reciprocal.
template <class T>
SMALTI_FUNCTION inline T apply_pivot(T sum, T pivot, bool divides) {
  if (__builtin_expect(divides, 0)) return sum / pivot;
  return sum * pivot;
}

}  // namespace smalti::detail
