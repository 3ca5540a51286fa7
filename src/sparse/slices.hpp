// Lays a system of equations out in slices, and fills them with values.
#pragma once

#include "sparse/level_schedule.hpp"
#include "sparse/system.hpp"

namespace smalti::detail::sparse {

class Slices {
 public:
  Slices() = default;
  /// Waits for `q`.
  Slices(const Queue& q, ScalarType type, const System& system);

  const SlicedTriangle& view() const { return view_; }
  /// Empty unless the portable kernel solves.
  const LevelSchedule& schedule() const { return schedule_; }
  Index bytes() const {
    return schedule_.bytes() + slices_.bytes() + unknowns_.bytes() + rows_.bytes() + columns_.bytes() +
           values_.bytes() + pivots_.bytes();
  }
  /// `status` already says whether the solve divides.
  void fill(const Queue& q, const System& system, const Dense& values, const SolveStatus* status) const;

 private:
  ScalarType type_ = ScalarType::f64;
  SlicedTriangle view_;
  LevelSchedule schedule_;
  Array<Slice> slices_;
  Array<unsigned> unknowns_;  // by position
  Array<unsigned> rows_, columns_;
  Array<char> values_, pivots_;
};

}  // namespace smalti::detail::sparse
