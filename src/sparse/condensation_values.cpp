// The values of R, and the bound on what they do to a solve's residual.
//
// y, R and the condensed equations each leave a residual of a few roundings of their terms, and |y| is at
// most (1 + |R|) max |x|. So the residual of a condensed row is within a few roundings of |D| (1 + |R|) max
// |x|, whatever b is. A row that is found by substitution has a small residual of its own, but drifts from
// the value that the condensed rows after it assume, which adds to theirs.
#include <smalti/parallel.hpp>

#include "backend/dispatch.hpp"
#include "sparse/condensation.hpp"
#include "sparse/row_teams.hpp"

namespace smalti::detail::sparse {
namespace {

/// The residual must stay under 1e-13 |row| max |x| in double, and in proportion in float. "A few" is eight.
constexpr double most_growth = 1e-13 / (8 * 0x1p-53);

template <class T>
struct CondenseRow {
  System system;
  const unsigned* ranks;
  Dense values;
  Growth* growth;
  SolveStatus* status;

  SMALTI_FUNCTION void operator()(const Team& team, Index i) const {
    const LowerPattern& a = system.a.pattern;
    const Merged& r = system.merged;
    T* const of_r = static_cast<T*>(r.values);
    const Index rank = ranks[i];
    const Index begin = r.offsets[r.slots[rank]];
    const Index end = r.offsets[r.slots[rank] + 1];
    const auto own = [&](unsigned column) -> T& {
      return of_r[first_not_below(r.columns, begin, end, column)];
    };

    parallel_for(ThreadVectorRange(team, begin, end), [&](Index e) { of_r[e] = {}; });
    const Index inner = system.inner_start(rank);
    double outer_size = 0;
    parallel_reduce(
        ThreadVectorRange(team, a.offsets[rank], inner),
        [&](Index e, double& sum) { sum += modulus(own(a.columns[e]) = a.value<T>(values, e)); }, outer_size);
    single(PerThread(team), [] {});  // the lanes meet

    double row_size = outer_size;
    double error = 0;
    for (Index e = inner, left_end = a.left_end(rank); e < left_end; ++e) {
      const T value = a.value<T>(values, e);
      const Index* offset = r.offsets + r.slots[a.columns[e]];
      parallel_for(ThreadVectorRange(team, offset[0], offset[1]), [&](Index other) {
        T& sum = own(r.columns[other]);
        sum = multiply_add(-value, of_r[other], sum);
      });
      const Growth above = growth[a.columns[e]];
      row_size += modulus(value);
      error += modulus(value) * (double{above.weight} + above.drift);
    }

    const T diagonal = a.diagonal<T>(values, rank);
    const T reciprocal = number<T>(1) / diagonal;
    double weight = 0;
    parallel_reduce(
        ThreadVectorRange(team, begin, end),
        [&](Index e, double& sum) { sum += modulus(of_r[e] = of_r[e] * reciprocal); }, weight);
    single(PerThread(team), [&] { judge(rank, 1 + weight, modulus(diagonal), row_size, error); });
  }

  /// `row_size` and `error` still lack the diagonal's part.
  SMALTI_FUNCTION void judge(Index rank, double weight, double diagonal, double row_size,
                             double error) const {
    row_size += diagonal;
    error += diagonal * weight;
    const bool condensed = system.is_condensed(rank);
    const Growth own{static_cast<float>(weight),
                     condensed ? 0 : static_cast<float>((error + row_size) / diagonal)};
    growth[rank] = own;
    // A NaN fails both. The first keeps y, which is computed for every row, far from overflow.
    const bool safe = weight < 0x1p20 && (!condensed || error / row_size <= most_growth);
    if (!safe) atomic_store(&status->grown, 1);
  }
};

}  // namespace

void Condensation::set_values(const Queue& q, const RankedTriangle& a, const Dense& values,
                              SolveStatus* status) const {
  with_blas_type(type_, [&]<class T>(T) {
    for (unsigned depth = 0; depth < view_.span.levels; ++depth) {
      const Index first = depth_starts_[depth];
      for_each_row(q, "smalti::condense", depth_starts_[depth + 1] - first, depth_lanes_[depth],
                   CondenseRow<T>{{a, view_}, ranks_.data() + first, values, growth_.data(), status});
    }
  });
}

}  // namespace smalti::detail::sparse
