// CG, BiCGStab and GMRES, on the public operations. Each runs in cycles. A cycle starts from the true
// residual, scaled to length 1 so that no product overflows, and finds a correction to x.
#include <smalti/krylov.hpp>

#include <array>
#include <cmath>

#include <smalti/gemm.hpp>
#include <smalti/parallel.hpp>

#include "backend/dispatch.hpp"
#include "krylov/scalars.hpp"
#include "ops/checks.hpp"
#include "sparse/array.hpp"
#include "support/scoped_value.hpp"

namespace smalti {

template <class R>
struct ScalarTraits<detail::Complex<R>> {
  using Layout = std::complex<R>;
};

namespace detail::krylov {
namespace {

template <class T>
class Iteration {
  using Vector = VectorView<T>;

 public:
  Iteration(const Queue& q, KrylovMethod method, const LinearMap& a, const LinearMap& m, Index n,
            const KrylovOptions& options)
      : q_(q), method_(method), a_(a), m_(m), n_(n), options_(options), state_(q, 1), s_(state_.data()) {
    if (method != KrylovMethod::gmres) return;
    const Index steps = smaller(smaller(options.restart, n), options.max_iterations);
    width_ = round_up(steps + 1, width_step());
    if (n > (Index{1} << 54) / width_)
      throw OutOfMemory(message("gmres: cannot hold ", width_, " vectors of ", n));
    basis_ = {q, n * width_};
    small_ = {q, width_ * (width_ + Hessenberg<T>::arrays)};
  }

  KrylovResult run(const Dense& b_given, const Dense& x_given) {
    const auto [b, x, best] = vectors<3>();
    copy(q_, "b", type, b_given, type, describe(b), {});
    copy(q_, "x", type, x_given, type, describe(x), {});
    length_of_b_ = norm(q_, b);
    if (length_of_b_ == 0) scale(q_, 0, x);

    double least = NAN;
    for (int stalls = 0;;) {
      a_(x.data(), r_.data());
      axpy(q_, -1, b, r_);
      const double length = norm(q_, r_);
      const double residual = length == 0 ? 0 : length / length_of_b_;
      stalls = residual < 0.999 * least ? 0 : stalls + 1;
      if (residual < least || std::isnan(least)) {
        copy(q_, x, best);
        least = residual;
      }
      constexpr int most_stalls = 4;
      if (residual <= options_.tolerance || !std::isfinite(residual) || stalls == most_stalls ||
          iterations_ >= options_.max_iterations)
        break;
      for (int half = 0; half < 2; ++half) scale(q_, 1 / std::sqrt(length), r_);  // 1 / length might overflow
      cycle(residual);
      axpy(q_, -length, correction_, x);
    }
    copy(q_, "x", type, describe(best), type, x_given, {});
    q_.wait();
    return {least <= options_.tolerance, iterations_, least};
  }

 private:
  static constexpr ScalarType type = scalar_type<T>();

  /// Work vectors, which hold anything. Each cycle takes the same ones.
  template <int Count>
  std::array<Vector, Count> vectors() {
    std::array<Vector, Count> views;
    for (Vector& view : views) {
      if (taken_ == arrays_.size()) arrays_.emplace_back(q_, n_);
      view = {arrays_[taken_++].data(), n_};
    }
    return views;
  }

  void cycle(double residual) {
    Scalars<T> start;
    // A cycle that aims just at the tolerance tends to leave the true residual just above it.
    start.target =
        static_cast<RealOf<T>>(smaller(options_.tolerance / residual, iterations_ == 0 ? 1.0 : 0.5));
    q_.copy(&start, 1, s_);
    q_.wait();
    residual_ = residual;
    const ScopedValue returned(taken_, taken_);
    if (method_ == KrylovMethod::cg) cg();
    if (method_ == KrylovMethod::bicgstab) bicgstab();
    if (method_ == KrylovMethod::gmres) gmres();
    iterations_ += sparse::fetch(q_, s_).iterations;
  }

  /// Calls `step(i)` up to `most` times, until the method has stopped. A GPU is asked ever more seldom.
  template <class Step>
  void repeat(Index most, const Step& step) {
    most = smaller(most, options_.max_iterations - iterations_);
    for (Index done = 0; done < most;) {
      const Index batch =
          q_.device().kind == DeviceKind::cpu ? 1 : smaller<Index>(2 + (iterations_ + done) / 8, 16);
      for (const Index end = smaller(most, done + batch); done < end; ++done) step(done);
      const Scalars<T> now = sparse::fetch(q_, s_);
      if (options_.progress) options_.progress(iterations_ + now.iterations, residual_ * now.residual);
      if (now.stopped()) return;
    }
  }

  void take(Turn turn) { parallel_for(q_, "smalti::krylov", 1, TakeTurn<T>{s_, turn}); }
  void inner(Vector x, Vector y, T* result) { dot(q_, conjugated(x), y, on_device(result)); }
  /// p = z + beta p.
  void redirect(Vector p, Vector z) {
    scale(q_, on_device(&s_->beta), p);
    axpy(q_, 1, z, p);
  }

  void cg() {
    const auto [z, p, ap] = vectors<3>();
    scale(q_, 0, correction_);
    repeat(options_.max_iterations, [&](Index) {
      m_(r_.data(), z.data());
      inner(r_, z, &s_->rho_next);
      take(Turn::cg_direction);
      redirect(p, z);
      a_(p.data(), ap.data());
      inner(p, ap, &s_->dot);
      take(Turn::step);
      axpy(q_, on_device(&s_->alpha), p, correction_);
      axpy(q_, on_device(&s_->minus_alpha), ap, r_);
      norm(q_, r_, on_device(&s_->residual));
    });
  }

  void bicgstab() {
    const auto [shadow, p, z, v, t] = vectors<5>();
    scale(q_, 0, correction_);
    copy(q_, r_, shadow);
    repeat(options_.max_iterations, [&](Index) {
      inner(shadow, r_, &s_->rho_next);
      take(Turn::bicgstab_direction);
      axpy(q_, on_device(&s_->minus_omega), v, p);
      redirect(p, r_);
      m_(p.data(), z.data());
      a_(z.data(), v.data());
      inner(shadow, v, &s_->dot);
      take(Turn::step);
      axpy(q_, on_device(&s_->alpha), z, correction_);
      axpy(q_, on_device(&s_->minus_alpha), v, r_);
      m_(r_.data(), z.data());
      a_(z.data(), t.data());
      inner(t, r_, &s_->dot);
      inner(t, t, &s_->square);
      take(Turn::stabilise);
      axpy(q_, on_device(&s_->omega), z, correction_);
      axpy(q_, on_device(&s_->minus_omega), t, r_);
      norm(q_, r_, on_device(&s_->residual));
    });
  }

  /// A GPU takes the basis in few widths, with zeros to fill them, since it would specialise a kernel for
  /// each.
  Index width_step() const { return q_.device().kind == DeviceKind::cpu ? 1 : 16; }

  /// Classical Gram-Schmidt done twice is as stable as the modified one, in four products.
  void gmres() {
    const auto [z, w] = vectors<2>();
    const MatrixView<T> basis = col_major(basis_.data(), n_, width_);
    const Hessenberg<T> h(s_, width_, small_.data());
    Index used = 0;
    scale(q_, 0, basis);
    copy(q_, r_, basis.col(0));
    repeat(smaller(options_.restart, n_), [&](Index j) {
      m_(basis.col(j).data(), z.data());
      a_(z.data(), w.data());
      used = round_up(j + 1, width_step());
      for (T* projections : std::array{h.projections, h.corrections}) {
        gemv(q_, 1, adjoint(basis.block(0, 0, n_, used)), w, 0, Vector(projections, used));
        gemv(q_, -1, basis.block(0, 0, n_, used), Vector(projections, used), 1, w);
      }
      norm(q_, w, on_device(&s_->length));
      parallel_for(q_, "smalti::rotate", 1, Rotate<T>{h, false});
      axpy(q_, on_device(&s_->alpha), w, basis.col(j + 1));
    });
    parallel_for(q_, "smalti::rotate", 1, Rotate<T>{h, true});
    gemv(q_, 1, basis.block(0, 0, n_, used), Vector(h.projections, used), 0, w);
    m_(w.data(), correction_.data());
  }

  const Queue& q_;
  KrylovMethod method_;
  const LinearMap& a_;
  const LinearMap& m_;
  Index n_;
  const KrylovOptions& options_;
  sparse::Array<Scalars<T>> state_;
  Scalars<T>* s_;
  std::vector<sparse::Array<T>> arrays_;
  std::size_t taken_ = 0;
  Vector r_ = vectors<1>()[0];  // a x - b, and then its remainder within a cycle
  Vector correction_ = vectors<1>()[0];
  sparse::Array<T> basis_, small_;
  Index width_ = 0;
  Index iterations_ = 0;
  double length_of_b_ = 0;
  double residual_ = 0;  // at the start of the cycle
};

}  // namespace
}  // namespace detail::krylov

KrylovResult detail::iterate(const Queue& q, KrylovMethod method, ScalarType type, const LinearMap& a,
                             const LinearMap& m, const Dense& b, const Dense& x,
                             const KrylovOptions& options) {
  constexpr std::array names{"cg", "bicgstab", "gmres"};
  const Checks check(*q.backend(), names.at(static_cast<int>(method)), type);
  if (q.backend()->capturing()) check.fail("the queue is being captured, and this call must wait for it");
  if (!(options.tolerance >= 0)) check.fail("the tolerance is ", options.tolerance, "; it must be 0 or more");
  if (options.max_iterations < 0)
    check.fail("max_iterations is ", options.max_iterations, "; it must be 0 or more");
  if (options.restart < 1) check.fail("restart is ", options.restart, "; it must be 1 or more");
  check.shapes({{"b", b}, {"x", x}});
  check.same_shape({"x", x}, {"b", b});
  if (!is_empty(x)) check.access({"x", x}, {{"b", b}});
  const sparse::Temporaries temporaries(q);
  return with_blas_type(
      type, [&]<class T>(T) { return krylov::Iteration<T>(q, method, a, m, x.rows, options).run(b, x); });
}

}  // namespace smalti
