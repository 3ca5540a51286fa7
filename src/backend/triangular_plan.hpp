// What a back end is given to plan a triangular solve in its own way, and what it gives back.
#pragma once

#include <smalti/queue.hpp>

#include "backend/pattern.hpp"

namespace smalti::detail {

/// One triangle by unknown, so that each depends on smaller ones only.
struct LevelledTriangle {
  LowerPattern pattern;
  bool upper;         ///< Unknown u is then row `rows - 1 - u`.
  bool needs_pivots;  ///< A zero on the stored diagonal is an error.
  /// The length of the longest chain of dependencies below each unknown, and the number of such lengths.
  const unsigned* level;
  Index levels;
  std::shared_ptr<const void> pattern_owner;  ///< For a plan that keeps the pattern.
  Index pattern_bytes;

  Index row(Index u) const { return upper ? pattern.rows - 1 - u : u; }
};

/// A triangle laid out for one device.
class TriangularPlan {
 public:
  virtual ~TriangularPlan() = default;
  /// Gathers the caller's values. A zero pivot raises SingularMatrix, now or at the queue's next wait,
  /// and so does each solve until it is mended.
  virtual void set_values(const Queue& q, const Dense& values) = 0;
  /// b and x are matrices, and not empty.
  virtual void solve(const Queue& q, const Dense& b, const Dense& x) const = 0;
  virtual Index bytes() const = 0;
  /// The levels that the present values allow to be taken as one. It may wait.
  virtual Index merged_levels(const Queue& /*q*/) const { return 1; }
};

}  // namespace smalti::detail
