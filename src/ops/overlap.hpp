// Whether strided arrays share memory. Both answers are exact unless the search for a shared element
// runs out of steps, and then they are "no": only a proven overlap is refused.
#pragma once

#include "backend/arithmetic.hpp"

namespace smalti::detail {

/// Whether two non-empty arrays, with elements of the given sizes in bytes, share a byte.
/// Pointer arrays are not followed: they overlap only a view through the same array.
bool overlap(const Dense& a, Index a_bytes, const Dense& b, Index b_bytes);

/// Whether the rows or the columns of a non-empty array lie one after another, and the items likewise.
inline bool is_nested(const Dense& a) {
  const auto clears = [](Index extent, Index stride, Index span) {
    return extent == 1 || magnitude(stride) > span;
  };
  const Index down = magnitude(a.row_stride) * (a.rows - 1);
  const Index across = magnitude(a.col_stride) * (a.cols - 1);
  const bool within_items = (clears(a.rows, a.row_stride, 0) && clears(a.cols, a.col_stride, down)) ||
                            (clears(a.cols, a.col_stride, 0) && clears(a.rows, a.row_stride, across));
  return within_items && (a.indirect || clears(a.count, a.item_stride, down + across));
}

/// Whether two different positions of a non-empty array are the same element.
bool overlaps_itself(const Dense& a);

/// Whether both have the same element at every position.
bool same_elements(const Dense& a, const Dense& b);

}  // namespace smalti::detail
