// The transpose of a CSR matrix times dense, with no set-up: each entry adds a row of x to a row of y. A
// thread owns a range of y's rows and passes over the whole matrix, so the order of each sum is the same for
// any threads.
#include "backend/dispatch.hpp"
#include "cpu/operations.hpp"
#include "cpu/scale_rows.hpp"

namespace smalti::detail::cpu {
namespace {

template <class T>
void scatter(const SpmmProblem& p, Index first, Index last) {
  const T alpha = factor_value<T>(p.alpha, 0);
  const T beta = factor_value<T>(p.beta, 0);
  const Piece<T> x = piece_of<T>(p.x, 0);
  const Piece<T> y = piece_of<T>(p.y, 0);
  if (!equals(beta, 1)) scale_rows(beta, y, first, last);
  if (equals(alpha, 0)) return;

  const Csr a = p.a;
  const Dense values = values_of(a);
  const bool conjugate = p.x.conjugate;
  for (Index row = 0, e = 0; row < a.rows; ++row) {
    for (const Index end = integer_at(a.offsets, row + 1) - a.base; e < end; ++e) {
      const Index i = integer_at(a.columns, e) - a.base;
      if (i < first || i >= last) continue;
      const T factor = alpha * value_at<T>(values, e);
      for (Index j = 0; j < y.cols; ++j)
        y(i, j) = multiply_add(factor, conjugate_if(conjugate, x(row, j)), y(i, j));
    }
  }
}

}  // namespace

void spmm_transposed(Threads& threads, const SpmmProblem& p) {
  const Index useful =
      smaller<Index>(threads.worth(static_cast<double>(p.a.entries * p.y.cols)), 2 * p.y.cols);
  with_blas_type(p.type, [&]<class T>(T) {
    threads.run(static_cast<int>(useful),
                [&](Share share) { scatter<T>(p, share.begin(p.y.rows), share.end(p.y.rows)); });
  });
}

}  // namespace smalti::detail::cpu
