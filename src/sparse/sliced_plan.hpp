// The triangular solver of a GPU, and of any back end that has none of its own. It is set up on the device.
#pragma once

#include "sparse/arrange.hpp"
#include "sparse/condensation.hpp"
#include "sparse/levels.hpp"
#include "sparse/slices.hpp"
#include "sparse/triangular.hpp"

namespace smalti::detail::sparse {

class SlicedPlan final : public TriangularPlan {
 public:
  /// `levels` are those of the triangle. Waits for `q`.
  SlicedPlan(const Queue& q, ScalarType type, const Csr& a, const TriangleSpec& spec, const Levels& levels);

  /// Merges as many levels as pay over so many solves, if the values allow it and the whole plan then fits in
  /// `most_bytes`. Waits for `q`, and leaves the values to be set.
  void merge_where_it_pays(const Queue& q, const Dense& values, Index solves, Index most_bytes);
  /// The same for one span. Gives whether it is merged.
  bool merge(const Queue& q, const Dense& values, Span span, const Array<unsigned>& last_readers,
             Index most_bytes);

  const RankedTriangle& triangle() const { return a_; }
  SolveProblem problem(const Dense& b, const Dense& x) const {
    return {type_, plain_.view(), merged_.view(), status_.data(), b, x};
  }

  void set_values(const Queue& q, const Dense& values) override;
  void solve(const Queue& q, const Dense& b, const Dense& x) const override;
  Index bytes() const override;
  Index merged_levels(const Queue& q) const override;

 private:
  /// Starts the status afresh from the diagonal.
  void inspect(const Queue& q, const Dense& values) const;

  ScalarType type_;
  bool needs_pivots_;
  LevelOrder order_;
  OwnedPattern pattern_;
  RankedTriangle a_;
  Array<SolveStatus> status_;
  Slices plain_;
  std::optional<Condensation> condensation_;
  Slices merged_;
};

}  // namespace smalti::detail::sparse
