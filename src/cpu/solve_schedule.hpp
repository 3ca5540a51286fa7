// The order in which threads take the rows of a triangular solve.
#pragma once

#include <vector>

#include "backend/triangular_plan.hpp"

namespace smalti::detail::cpu {

/// Stages run one after another, with a barrier between them. The parts of a stage do not depend on each
/// other, and each is solved in order by one thread.
struct SolveSchedule {
  int parts = 1;              ///< Of each stage.
  std::vector<Index> order;   ///< The unknowns, by stage and then by part.
  std::vector<Index> starts;  ///< Where in `order` each part of each stage begins, and where the last ends.

  Index stages() const { return (std::ssize(starts) - 1) / parts; }
};

/// The schedule that a cost model finds fastest, which is serial where barriers would not pay.
SolveSchedule schedule_solve(const LevelledTriangle& triangle, int threads);

}  // namespace smalti::detail::cpu
