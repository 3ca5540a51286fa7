// axpy, scaling and tall rank-one updates on the CPU. Each is one pass down contiguous columns, so the caches
// or memory bound it. A thread takes a range of runs, which are parts of a column.
#include "backend/dispatch.hpp"
#include "cpu/operations.hpp"
#include "cpu/runs.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/vectors.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/combine-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace smalti::detail::cpu::HWY_NAMESPACE {

template <class T>
void add_runs(const CopyProblem& p, Share share) {
  walk_runs(p.to, share, [&](const Runs& runs) HWY_ATTR {
    const T alpha = factor_value<T>(p.alpha, runs.item);
    if (equals(alpha, 0)) return;
    const Piece<T> x = runs.of<T>(p.from);
    const Piece<T> y = runs.of<T>(p.to);
    for (Index j = 0; j < y.cols; ++j)
      combine(y.rows, Multiples<T, 1>{&x(0, j), 0, p.from.conjugate, {alpha}}, number<T>(1), &y(0, j),
              &y(0, j));
  });
}

template <class T>
void update_runs(const GemmProblem& p, Share share) {
  walk_runs(p.c, share, [&](const Runs& runs) HWY_ATTR {
    if (!admits(p.mask, runs.item)) return;
    const T alpha = factor_value<T>(p.alpha, runs.item);
    const T beta = factor_value<T>(p.beta, runs.item);
    const Piece<T> z = runs.of<T>(p.z);
    const Piece<T> c = runs.of<T>(p.c);
    if (p.a.cols == 0 || equals(alpha, 0)) {
      for (Index j = 0; j < c.cols; ++j) combine(c.rows, Multiples<T, 0>{}, beta, &z(0, j), &c(0, j));
      return;
    }
    const Piece<T> y = piece_of<T>(p.b, runs.item).block(0, runs.col, 1, c.cols);
    Multiples<T, 1> x{item_data<T>(p.a, runs.item) + runs.row, 0, p.a.conjugate};
    for (Index j = 0; j < c.cols; ++j) {
      x.factors[0] = alpha * conjugate_if(p.b.conjugate, y(0, j));
      combine(c.rows, x, beta, &z(0, j), &c(0, j));
    }
  });
}

void add_share(const CopyProblem& p, Share share) {
  with_blas_type(p.to_type, []<class T>(T) { return &add_runs<T>; })(p, share);
}
void update_share(const GemmProblem& p, Share share) {
  with_blas_type(p.type, []<class T>(T) { return &update_runs<T>; })(p, share);
}

}  // namespace smalti::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::detail::cpu {

HWY_EXPORT(add_share);
HWY_EXPORT(update_share);

void axpy(Threads& threads, const CopyProblem& p) {
  threads.run(threads.worth(cycles_to_pass(p.to, p.to_type, 3)),
              [&p](Share share) { HWY_DYNAMIC_DISPATCH(add_share)(p, share); });
}

bool update_columns(Threads& threads, const GemmProblem& p) {
  if (p.a.cols > 1 || p.type == ScalarType::f16 || is_mixed(p) || !has_runs(p.c) || !has_runs(p.z))
    return false;
  // GEMM's register tiles keep a short x in registers, but their complex sums take longer to finish.
  const Index least_bytes = is_complex_type(p.type) ? 160 : 256;
  if (p.a.cols == 1 && (!has_runs(p.a) || p.c.rows * size_of(p.type) < least_bytes)) return false;
  threads.run(threads.worth(cycles_to_pass(p.c, p.type, 2)),
              [&p](Share share) { HWY_DYNAMIC_DISPATCH(update_share)(p, share); });
  return true;
}

}  // namespace smalti::detail::cpu
#endif
