#include "sparse/factors.hpp"

#include "backend/dispatch.hpp"
#include "portable/operations.hpp"
#include "sparse/levels.hpp"
#include "sparse/row_teams.hpp"

namespace smalti::detail::sparse {
namespace {

struct FindDiagonal {
  SparsePattern pattern;
  Index* diagonal;
  SMALTI_FUNCTION void operator()(Index row, Index& first_missing) const {
    const Index entry = diagonal[row] = pattern.find(row, row);
    if (entry == pattern.offsets[row + 1] || pattern.columns[entry] != row)
      first_missing = smaller(first_missing, row);
  }
};

/// Gathers a row of the matrix, and moves its diagonal entry away from zero by the shift.
template <class T>
struct LoadRow {
  IluProblem p;
  Dense values;
  bool hermitian;
  double shift;

  SMALTI_FUNCTION void operator()(const Team& team, Index row) const {
    T* to = static_cast<T*>(p.values);
    RealOf<T> largest = 0;
    parallel_reduce(
        ThreadVectorRange(team, p.pattern.offsets[row], p.pattern.offsets[row + 1]),
        [&](Index e, RealOf<T>& most) {
          const T value = conjugate_if(hermitian && e > p.diagonal[row], p.pattern.value<T>(values, e));
          if (e != p.diagonal[row]) to[e] = value;
          most = larger(most, modulus(value));
        },
        Max(largest));
    single(PerThread(team), [&] {
      T diagonal = p.pattern.value<T>(values, p.diagonal[row]);
      if (hermitian) diagonal = number<T>(real_part(diagonal));
      if (shift != 0) {
        const T direction = equals(diagonal, 0) ? number<T>(1) : diagonal / number<T>(modulus(diagonal));
        diagonal = multiply_add(direction, number<T>(shift * (largest > 0 ? largest : 1)), diagonal);
      }
      to[p.diagonal[row]] = diagonal;
    });
  }
};

/// Sets U to D L', which it equals but for rounding, so that the preconditioner is Hermitian.
template <class T>
struct MirrorRow {
  IluProblem p;

  SMALTI_FUNCTION void operator()(const Team& team, Index row) const {
    T* values = static_cast<T*>(p.values);
    T pivot{};
    single(
        PerThread(team),
        [&](T& own) { own = values[p.diagonal[row]] = number<T>(real_part(values[p.diagonal[row]])); },
        pivot);
    parallel_for(ThreadVectorRange(team, p.diagonal[row] + 1, p.pattern.offsets[row + 1]), [&](Index e) {
      values[e] = pivot * conjugate_if(true, values[p.pattern.find(p.pattern.columns[e], row)]);
    });
  }
};

}  // namespace

Factors::Factors(const Queue& q, ScalarType type, const Csr& a, bool hermitian, double shift)
    : type_(type),
      hermitian_(hermitian),
      shift_(shift),
      pattern_(
          arrange(q, a, {hermitian ? Selection::mirrored : Selection::whole, shift != 0}, Lifetime::lasting)),
      diagonal_(q, a.rows, Lifetime::lasting),
      values_(q, pattern_.view.entries * size_of(type), Lifetime::lasting) {
  Index first_missing = 0;
  parallel_reduce(q, "smalti::find_diagonal", a.rows, FindDiagonal{pattern_.view, diagonal_.data()},
                  Min(first_missing));
  if (first_missing < a.rows) throw SingularMatrix(first_missing);
  const LevelOrder order = order_by_level(q, find_levels(q, pattern_.view));
  order_ = order.rows;
  if (goes_by_levels(q)) schedule_ = {q, order.starts};
}

void Factors::set_values(const Queue& q, const Dense& values) {
  const IluProblem p{type_, pattern_.view, diagonal_.data(), values_.data(), order_.data()};
  const Index rows = p.pattern.rows;
  const int lanes = lanes_for(p.pattern.entries, rows);
  with_blas_type(type_, [&]<class T>(T) {
    for_each_row(q, "smalti::load_rows", rows, lanes, LoadRow<T>{p, values, hermitian_, shift_});
    if (schedule_.stages().empty()) {
      q.backend()->waiting_kernels()->factor(p);
    } else {
      portable::factor(q, p, schedule_);
    }
    if (hermitian_) for_each_row(q, "smalti::mirror_rows", rows, lanes, MirrorRow<T>{p});
  });
}

Csr Factors::view() const {
  const SparsePattern& p = pattern_.view;
  return {p.rows, p.rows, p.entries, 0, {p.offsets, true}, {p.columns, false}, values_.data()};
}

}  // namespace smalti::detail::sparse
