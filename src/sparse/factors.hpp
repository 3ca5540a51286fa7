// An incomplete LU factorisation with no fill, held in the pattern of its matrix.
#pragma once

#include "sparse/arrange.hpp"
#include "sparse/level_schedule.hpp"

namespace smalti::detail::sparse {

class Factors {
 public:
  /// `a` is square and not empty, with valid indices. Throws SingularMatrix for a row with no diagonal entry,
  /// unless there is a shift. Waits for `q`, and leaves the values to be set.
  Factors(const Queue& q, ScalarType type, const Csr& a, bool hermitian, double shift);

  /// Factors the caller's values. A zero pivot stays on the diagonal, for the solves to find.
  void set_values(const Queue& q, const Dense& values);
  /// L below the diagonal, and U.
  Csr view() const;
  Index bytes() const {
    return pattern_.bytes() + diagonal_.bytes() + values_.bytes() + order_.bytes() + schedule_.bytes();
  }

 private:
  ScalarType type_;
  bool hermitian_;
  double shift_;
  OwnedPattern pattern_;
  Array<Index> diagonal_;
  Array<char> values_;
  Array<unsigned> order_;
  LevelSchedule schedule_;
};

}  // namespace smalti::detail::sparse
