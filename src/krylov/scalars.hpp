// The numbers of a Krylov method, which one thread of the device works on between the vector operations.
//
// Once the method has converged or broken down, every factor comes out as 0. The steps that the host queues
// before it notices then change nothing.
#pragma once

#include "backend/arithmetic.hpp"

namespace smalti::detail::krylov {

template <class S>
struct Scalars {
  using Real = RealOf<S>;

  // What the vector operations leave here.
  S rho_next{}, dot{}, square{};
  Real residual = 1;  ///< Relative to that at the start of the cycle.
  Real length{};
  // What they take.
  S alpha{}, minus_alpha{}, beta{}, omega{}, minus_omega{};

  S rho{};
  Real target{};
  Index iterations = 0;
  bool broken = false;

  SMALTI_FUNCTION bool stopped() const { return broken || !(residual > target); }

  SMALTI_FUNCTION S ratio(S a, S b) {
    const S quotient = a / b;
    broken = broken || !equals(quotient - quotient, 0);
    return stopped() ? S{} : quotient;
  }
};

enum class Turn { cg_direction, bicgstab_direction, step, stabilise };

template <class S>
struct TakeTurn {
  Scalars<S>* scalars;
  Turn turn;

  SMALTI_FUNCTION void operator()(Index /*only*/) const {
    Scalars<S>& s = *scalars;
    if (turn == Turn::step) {
      s.minus_alpha = -(s.alpha = s.ratio(s.rho, s.dot));
      if (!s.stopped()) ++s.iterations;
    } else if (turn == Turn::stabilise) {
      s.minus_omega = -(s.omega = s.ratio(s.dot, s.square));
    } else {
      if (s.iterations > 0) s.beta = s.ratio(s.rho_next, s.rho);
      if (s.iterations > 0 && turn == Turn::bicgstab_direction) s.beta = s.beta * s.ratio(s.alpha, s.omega);
      s.rho = s.rho_next;
    }
  }
};

/// GMRES's least-squares problem, kept triangular by plane rotations.
template <class S>
struct Hessenberg {
  Scalars<S>* scalars;
  Index size;      ///< The length of each of these arrays, and of a column of `triangle`.
  S* projections;  ///< Of the new vector on the basis, and in the end the solution's.
  S* corrections;  ///< From projecting a second time.
  S* cosines;
  S* sines;
  S* right_side;
  S* triangle;

  static constexpr Index arrays = 5;
  SMALTI_FUNCTION Hessenberg(Scalars<S>* state, Index length, S* memory)
      : scalars(state),
        size(length),
        projections(memory),
        corrections(memory + size),
        cosines(memory + 2 * size),
        sines(memory + 3 * size),
        right_side(memory + 4 * size),
        triangle(memory + arrays * size) {}

  /// Takes in the next column, and sets alpha to what normalises the new vector.
  SMALTI_FUNCTION void extend() const {
    Scalars<S>& s = *scalars;
    const Index j = s.iterations;
    s.alpha = {};
    if (s.stopped()) return;
    S* column = triangle + j * size;
    S carried = projections[0] + corrections[0];
    for (Index i = 0; i < j; ++i) {
      const S below = projections[i + 1] + corrections[i + 1];
      column[i] = conjugate_if(true, cosines[i]) * carried + sines[i] * below;
      carried = cosines[i] * below - sines[i] * carried;
    }
    column[j] = number<S>(hypot(double{modulus(carried)}, double{s.length}));
    cosines[j] = s.ratio(carried, column[j]);
    sines[j] = s.ratio(number<S>(s.length), column[j]);
    if (s.stopped()) return;
    const S side = j == 0 ? number<S>(1) : right_side[j];
    right_side[j] = conjugate_if(true, cosines[j]) * side;
    right_side[j + 1] = -(sines[j] * side);
    ++s.iterations;
    s.residual = modulus(right_side[j + 1]);
    s.alpha = s.ratio(number<S>(1), number<S>(s.length));
  }

  SMALTI_FUNCTION void solve() const {
    const Index count = scalars->iterations;
    for (Index i = size - 1; i >= 0; --i) {
      S sum = i < count ? right_side[i] : S{};
      for (Index j = i + 1; j < count; ++j) sum = sum - triangle[i + j * size] * projections[j];
      projections[i] = i < count ? sum / triangle[i + i * size] : S{};
    }
  }
};

template <class S>
struct Rotate {
  Hessenberg<S> h;
  bool last;
  SMALTI_FUNCTION void operator()(Index /*only*/) const { last ? h.solve() : h.extend(); }
};

}  // namespace smalti::detail::krylov
