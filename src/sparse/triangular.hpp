// From a matrix to the plan of a triangular solve, on any back end.
#pragma once

#include "sparse/array.hpp"

namespace smalti::detail::sparse {

struct TriangleSpec {
  bool upper;  ///< After any transposition.
  bool unit;
  bool needs_pivots;
  Index expected_solves;  ///< 0 merges no levels.
};

struct PlannedTriangle {
  std::shared_ptr<TriangularPlan> plan;
  Index levels = 0;
};

/// `a` is square and not empty, with valid indices. Its values decide what may be merged, and are left to be
/// set. Waits for `q`.
PlannedTriangle plan_triangle(const Queue& q, ScalarType type, const Csr& a, const TriangleSpec& spec);

}  // namespace smalti::detail::sparse
