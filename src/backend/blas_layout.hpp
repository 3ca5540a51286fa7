// An operand as a vendor's BLAS takes it.
#pragma once

#include <climits>
#include <optional>

#include "backend/problems.hpp"

namespace smalti::detail {

struct BlasLayout {
  enum Operation { none, transpose, adjoint } operation;
  int ld;

  bool operator==(const BlasLayout&) const = default;
};

/// Nothing if BLAS cannot express the operand: no unit stride, a conjugate with no transposition, lines that
/// overlap or run backwards, or numbers past 32 bits.
inline std::optional<BlasLayout> blas_layout(const Dense& a) {
  if (is_mixed(a) || larger(larger(a.rows, a.cols), larger(a.row_stride, a.col_stride)) > INT_MAX)
    return std::nullopt;
  if (a.row_stride == 1 && a.col_stride >= a.rows && !a.conjugate)
    return BlasLayout{BlasLayout::none, static_cast<int>(a.col_stride)};
  if (a.col_stride == 1 && a.row_stride >= a.cols) {
    return BlasLayout{a.conjugate ? BlasLayout::adjoint : BlasLayout::transpose,
                      static_cast<int>(a.row_stride)};
  }
  return std::nullopt;
}

inline bool is_column_major(const Dense& a) {
  const std::optional<BlasLayout> layout = blas_layout(a);
  return layout && layout->operation == BlasLayout::none;
}

}  // namespace smalti::detail
