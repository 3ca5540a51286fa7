// Checked problems, as back ends receive them, and how kernels read their parts.
// Free of standard includes, so that NVRTC can read it.
#pragma once

#include "backend/arithmetic.hpp"

namespace smalti::detail {

/// c = alpha a b + beta c for each item. The output is not empty, and its rows are its shorter stride.
/// Where the host knows that alpha or the inner size is 0, both are.
struct GemmProblem {
  ScalarType type;
  Factor alpha;
  Factor beta;
  Dense a;
  Dense b;
  Dense c;
};

/// y = alpha a x + beta y, where y is not empty and a has entries.
struct SpmmProblem {
  ScalarType type;
  Factor alpha;
  Factor beta;
  Csr a;
  Dense x;
  Dense y;
};

/// Element (0, 0) of an item. Only an output may be written through it.
template <class T>
SMALTI_FUNCTION inline T* item_data(const Dense& a, Index item) {
  void* data = const_cast<void*>(a.data);
  return a.indirect ? static_cast<T* const*>(data)[item] : static_cast<T*>(data) + item * a.item_stride;
}

template <class T>
SMALTI_FUNCTION inline SumOf<T> factor_value(const Factor& factor, Index item) {
  if (factor.in_memory) return SumOf<T>(static_cast<const T*>(factor.values)[item * factor.stride]);
  return number<SumOf<T>>(factor.real, factor.imag);
}

/// Whether the host knows the factor to be `value`.
SMALTI_FUNCTION constexpr bool is_known(const Factor& factor, double value) {
  return !factor.in_memory && factor.real == value && factor.imag == 0;
}

SMALTI_FUNCTION inline Index integer_at(const Integers& integers, Index i) {
  if (integers.wide) return static_cast<const Index*>(integers.data)[i];
  return static_cast<const unsigned*>(integers.data)[i];
}

SMALTI_FUNCTION constexpr Dense transposed(const Dense& a) {
  return {a.data,       a.count,      a.cols,     a.rows,     a.item_stride,
          a.col_stride, a.row_stride, a.indirect, a.conjugate};
}

SMALTI_FUNCTION constexpr bool is_empty(const Dense& a) { return a.count == 0 || a.rows == 0 || a.cols == 0; }

constexpr Index size_of(ScalarType type) {
  return type == ScalarType::f16 ? 2 : type == ScalarType::f32 ? 4 : type == ScalarType::c64 ? 16 : 8;
}
constexpr bool is_complex_type(ScalarType type) { return type == ScalarType::c32 || type == ScalarType::c64; }

}  // namespace smalti::detail
