#include "sparse/sliced_plan.hpp"

#include <smalti/parallel.hpp>

#include "backend/dispatch.hpp"
#include "portable/operations.hpp"
#include "sparse/span.hpp"

namespace smalti::detail::sparse {
namespace {

struct ResetStatus {
  SolveStatus* status;
  SMALTI_FUNCTION void operator()(Index /*only*/) const { *status = {no_row, 0, 0}; }
};

template <class T>
struct InspectPivot {
  RankedTriangle a;
  Dense values;
  SolveStatus* status;

  SMALTI_FUNCTION void operator()(Index rank) const {
    const T diagonal = a.pattern.stored_diagonal<T>(values, rank);
    if (equals(diagonal, 0)) atomic_fetch_min(&status->singular_row, a.row(rank));
    if (!a.pattern.unit && !has_reciprocal(diagonal)) atomic_fetch_max(&status->divides, 1);
  }
};

struct ReportStatus {
  const SolveStatus* status;
  Index* fault;
  SMALTI_FUNCTION void operator()(Index /*only*/) const { status->report(fault); }
};

}  // namespace

SlicedPlan::SlicedPlan(const Queue& q, ScalarType type, const Csr& a, const TriangleSpec& spec,
                       const Levels& levels)
    : type_(type),
      needs_pivots_(spec.needs_pivots),
      order_(order_by_level(q, levels)),
      pattern_(arrange(q, a, {spec.upper ? Selection::upper : Selection::lower, false, order_.ranks.data()},
                       Lifetime::lasting)),
      a_{{pattern_.view, spec.unit}, spec.upper,           order_.rows.data(),
         order_.level.data(),        order_.starts.data(), levels.count},
      status_(q, 1, Lifetime::lasting),
      plain_(q, type, {a_, {}}) {
  order_.ranks = {};
}

void SlicedPlan::merge_where_it_pays(const Queue& q, const Dense& values, Index solves, Index most_bytes) {
  if (goes_by_levels(q)) return;  // the host would have to queue both systems, so merging saves no launch
  const WaitingKernels& kernels = *q.backend()->waiting_kernels();
  const auto microseconds = [&](const SlicedShape& shape) {
    return kernels.solve_microseconds(type_, shape);
  };
  const double plain = microseconds(plain_.view().shape);
  constexpr Index fewest_levels = 16;
  constexpr double survey_microseconds = 500;
  if (a_.levels < fewest_levels || plain * static_cast<double>(solves) < 4 * survey_microseconds) return;

  const Array<unsigned> last_readers = find_last_readers(q, a_);
  // Growth comes with depth, so a span that fails makes way for one of half its size, twice at most.
  unsigned longest = ~0U;
  int attempts = 3;
  for (const Span span :
       rank_spans(q, type_, a_, last_readers, {solves, most_bytes - bytes(), plain, microseconds})) {
    if (span.levels > longest) continue;
    if (merge(q, values, span, last_readers, most_bytes) || --attempts == 0) return;
    longest = span.levels / 2;
  }
}

bool SlicedPlan::merge(const Queue& q, const Dense& values, Span span, const Array<unsigned>& last_readers,
                       Index most_bytes) {
  const Index room = most_bytes - bytes();
  auto condensation = Condensation::make(q, type_, a_, span, last_readers, room / (size_of(type_) + 4));
  if (!condensation) return false;
  inspect(q, values);
  condensation->set_values(q, a_, values, status_.data());
  if (!fetch(q, status_.data()).allows_merging()) return false;
  const Slices slices(q, type_, {a_, condensation->view()});
  if (condensation->bytes() + slices.bytes() > room) return false;
  condensation_ = std::move(condensation);
  merged_ = slices;
  return true;
}

void SlicedPlan::inspect(const Queue& q, const Dense& values) const {
  parallel_for(q, "smalti::reset_status", 1, ResetStatus{status_.data()});
  if (!needs_pivots_) return;
  with_blas_type(type_, [&]<class T>(T) {
    parallel_for(q, "smalti::inspect_pivots", a_.pattern.rows, InspectPivot<T>{a_, values, status_.data()});
  });
}

void SlicedPlan::set_values(const Queue& q, const Dense& values) {
  inspect(q, values);
  plain_.fill(q, {a_, {}}, values, status_.data());
  if (condensation_) {
    condensation_->set_values(q, a_, values, status_.data());
    merged_.fill(q, {a_, condensation_->view()}, values, status_.data());
  }
  Backend& backend = *q.backend();
  parallel_for(q, "smalti::report_status", 1, ReportStatus{status_.data(), backend.faults().singular_row()});
  backend.surface_faults();
}

void SlicedPlan::solve(const Queue& q, const Dense& b, const Dense& x) const {
  if (plain_.schedule().stages().empty()) return q.backend()->waiting_kernels()->solve(problem(b, x));
  portable::solve(q, problem(b, x), plain_.schedule(), merged_.schedule());
}

Index SlicedPlan::bytes() const {
  return order_.bytes() + pattern_.bytes() + status_.bytes() + plain_.bytes() + merged_.bytes() +
         (condensation_ ? condensation_->bytes() : 0);
}

Index SlicedPlan::merged_levels(const Queue& q) const {
  return condensation_ && fetch(q, status_.data()).allows_merging() ? condensation_->view().span.levels : 1;
}

}  // namespace smalti::detail::sparse
