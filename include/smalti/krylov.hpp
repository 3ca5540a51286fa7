// Preconditioned Krylov methods for a x = b, in float, double or complex.
//
// `a` is a square CsrView or SpmmPlan. `m` is an Ilu0, `NoPreconditioner()`, or anything else with
// `apply(q, r, z)` for vector views. x holds the first guess, and in the end the best solution that was
// found.
//
// The numbers of a step stay on the device, and the host looks at them only every few steps. Whenever a
// method takes itself to be done, the residual is computed afresh, and the method starts again if that falls
// short. All allocate their work vectors and wait for `q`, and throw as `spmv` and `m` do.
#pragma once

#include <functional>

#include <smalti/elementwise.hpp>
#include <smalti/spmm.hpp>

namespace smalti {

struct KrylovOptions {
  double tolerance = 1e-8;  ///< For |b - a x| / |b|, in the Euclidean norm.
  Index max_iterations = 3000;
  Index restart = 50;  ///< The steps of GMRES between restarts.
  /// If set, it is called every few steps with the iterations so far and the method's own relative residual.
  std::function<void(Index, double)> progress = nullptr;
};

struct [[nodiscard]] KrylovResult {
  bool converged;  ///< Whether `residual` is within the tolerance.
  Index iterations;
  double residual;  ///< |b - a x| / |b|, computed from x.
};

struct NoPreconditioner {
  template <class R, class Z>
  void apply(const Queue& q, const R& r, Z&& z) const {
    copy(q, r, z);
  }
};

namespace detail {

enum class KrylovMethod { cg, bicgstab, gmres };

/// Takes one contiguous vector to another.
using LinearMap = std::function<void(const void* from, void* to)>;

SMALTI_API KrylovResult iterate(const Queue& q, KrylovMethod method, ScalarType type, const LinearMap& a,
                                const LinearMap& m, const Dense& b, const Dense& x,
                                const KrylovOptions& options);

template <class A, class M, class B, class X>
KrylovResult iterate(const Queue& q, KrylovMethod method, const A& a, const M& m, const B& b, X& x,
                     const KrylovOptions& options) {
  using T = ElementOf<X>;
  constexpr ScalarType type = scalar_type<T, ElementOf<B>>();
  static_assert(type != ScalarType::f16, "Krylov methods take float, double or complex");
  KrylovResult result{};
  write_to<1>(x, [&](const Dense& solution) {
    const auto in = [&](const void* data) { return VectorView(static_cast<const T*>(data), solution.rows); };
    const auto out = [&](void* data) { return VectorView(static_cast<T*>(data), solution.rows); };
    result = iterate(
        q, method, type, [&](const void* from, void* to) { spmv(q, 1, a, in(from), 0, out(to)); },
        [&](const void* from, void* to) { m.apply(q, in(from), out(to)); }, input<1>(b), solution, options);
  });
  return result;
}

}  // namespace detail

/// Conjugate gradients, for a and m that are Hermitian and definite, of either sign.
template <class A, class M, class B, class X>
KrylovResult cg(const Queue& q, const A& a, const M& m, const B& b, X&& x,
                const KrylovOptions& options = {}) {
  return detail::iterate(q, detail::KrylovMethod::cg, a, m, b, x, options);
}

/// BiCGStab, for any matrix. An iteration applies a and m twice.
template <class A, class M, class B, class X>
KrylovResult bicgstab(const Queue& q, const A& a, const M& m, const B& b, X&& x,
                      const KrylovOptions& options = {}) {
  return detail::iterate(q, detail::KrylovMethod::bicgstab, a, m, b, x, options);
}

/// Restarted GMRES, preconditioned on the right, for any matrix. It holds about `options.restart` vectors.
template <class A, class M, class B, class X>
KrylovResult gmres(const Queue& q, const A& a, const M& m, const B& b, X&& x,
                   const KrylovOptions& options = {}) {
  return detail::iterate(q, detail::KrylovMethod::gmres, a, m, b, x, options);
}

}  // namespace smalti
