// The part of the seam for devices whose running threads may wait for each other. Sparse dependencies then
// take one launch, where the portable kernels need one for each level.
#pragma once

#include "backend/ilu_row.hpp"
#include "backend/sliced_triangle.hpp"

namespace smalti::detail {

class WaitingKernels {
 public:
  virtual ~WaitingKernels() = default;

  /// Sets the level of each row: the length of the longest chain through entries left of the diagonal.
  virtual void find_levels(const SparsePattern& pattern, unsigned* level) = 0;
  virtual void factor(const IluProblem& problem) = 0;
  virtual void solve(const SolveProblem& problem) = 0;
  /// A model of the time of a solve for one right-hand side.
  virtual double solve_microseconds(ScalarType type, const SlicedShape& shape) const = 0;
};

}  // namespace smalti::detail
