// One row of an incomplete LU factorisation, for every back end.
#pragma once

#include "backend/pattern.hpp"

namespace smalti::detail {

/// Overwrites `values` with L, whose unit diagonal is not stored, and U. Every row has a diagonal entry.
struct IluProblem {
  ScalarType type;
  SparsePattern pattern;
  const Index* diagonal;  ///< By row: the entry.
  void* values;
  const unsigned* order;  ///< The rows by level.
};

/// Eliminates a row with the finished ones above it. `lanes` share the work: it has their `rank()` and
/// `size()`, `meet()` as a barrier among them, and `await(row)`, which returns once that row is finished.
template <class T, class Lanes>
SMALTI_FUNCTION void factor_row(const IluProblem& p, Index row, const Lanes& lanes) {
  const unsigned* columns = p.pattern.columns;
  T* values = static_cast<T*>(p.values);
  const Index end = p.pattern.offsets[row + 1];
  for (Index e = p.pattern.offsets[row]; e < p.diagonal[row]; ++e) {
    const Index pivot = p.diagonal[columns[e]];
    const Index pivot_end = p.pattern.offsets[columns[e] + Index{1}];
    lanes.await(columns[e]);
    const T factor = values[e] / values[pivot];

    // The shorter of the two rows is walked and the longer searched, so one dense row costs no more than its
    // length.
    const bool walks_own = end - e < pivot_end - pivot;
    Index found = (walks_own ? pivot : e) + 1;
    const Index found_end = walks_own ? pivot_end : end;
    for (Index w = (walks_own ? e : pivot) + 1 + lanes.rank(); w < (walks_own ? end : pivot_end);
         w += lanes.size()) {
      found = gallop(found, found_end, [&](Index i) { return columns[i] < columns[w]; });
      if (found == found_end || columns[found] != columns[w]) continue;
      T& own = values[walks_own ? w : found];
      own = multiply_add(-factor, values[walks_own ? found : w], own);
    }
    lanes.meet();
    if (lanes.rank() == 0) values[e] = factor;
  }
}

}  // namespace smalti::detail
