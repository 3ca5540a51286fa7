// Whether to merge a triangle's levels, and how many.
#pragma once

#include <functional>

#include "sparse/array.hpp"
#include "sparse/system.hpp"

namespace smalti::detail::sparse {

struct MergeBudget {
  Index solves;                                            ///< Over which the set-up must pay for itself.
  Index bytes;                                             ///< For all that merging adds.
  double to_beat;                                          ///< The microseconds of a plain solve.
  std::function<double(const SlicedShape&)> microseconds;  ///< Of a solve of a merged system.
};

/// The spans that should pay and fit, the best first. They rest on a sample of the rows. Waits for `q`.
std::vector<Span> rank_spans(const Queue& q, ScalarType type, const RankedTriangle& a,
                             const Array<unsigned>& last_readers, const MergeBudget& budget);

}  // namespace smalti::detail::sparse
