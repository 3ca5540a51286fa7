// What other operations take from the dense ones.
#pragma once

#include "backend/backend.hpp"

namespace smalti::detail {

/// c = beta c for a checked output: what is left of any product that has nothing to add.
void scale_output(const Queue& q, ScalarType type, const Factor& beta, const Dense& c);

/// to = from, for arguments that are checked.
void copy_checked(const Queue& q, ScalarType from_type, const Dense& from, ScalarType to_type,
                  const Dense& to);
/// Likewise, for a product that is not empty and has an inner size.
void multiply_checked(const Queue& q, GemmProblem problem);

/// Whether an output is better walked as its transpose, which then has the shorter stride along its rows.
inline bool is_row_major(const Dense& c) {
  return !is_mixed(c) && c.cols > 1 && (c.rows == 1 || magnitude(c.col_stride) < magnitude(c.row_stride));
}

/// A stride along an extent of 1 means nothing. Setting it gives each layout a single spelling.
template <class... Arrays>
void make_canonical(ScalarType type, Arrays&... arrays) {
  const auto settle = [&](Dense& a) {
    if (a.rows <= 1) a.row_stride = 1;
    if (a.cols <= 1) a.col_stride = a.row_stride == 1 ? a.rows : 1;
    if (a.count == 1) a.item_stride = 0;
    a.conjugate = a.conjugate && is_complex_type(type);
  };
  (settle(arrays), ...);
}

}  // namespace smalti::detail
