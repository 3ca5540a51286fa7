// Sparse triangular solves.
#pragma once

#include <memory>

#include <smalti/csr.hpp>
#include <smalti/operand.hpp>
#include <smalti/queue.hpp>

namespace smalti {

enum class Triangle { lower, upper };

/// `unit` takes every diagonal entry as 1, whatever is stored there.
enum class Diagonal { stored, unit };

/// How far a GPU's solver goes in merging levels, which costs set-up time and memory and makes each solve
/// faster.
///
/// It merges only while the values keep each row's residual under 1e-13 (|row| max |x| + |b|) in double, and
/// in proportion in float, for every right-hand side. |row| is the sum of the moduli of the row's entries.
struct Merging {
  /// The solves over which the set-up must pay for itself.
  Index expected_solves = 1000;

  static Merging for_solves(Index count) { return {count}; }
  /// Plain substitution.
  static Merging off() { return {0}; }
};

namespace detail {

class Solver;

SMALTI_API std::shared_ptr<Solver> make_solver(const Queue& q, ScalarType type, const Csr& a,
                                               Triangle triangle, Diagonal diagonal, Merging merging);
SMALTI_API void set_values(const Queue& q, Solver* solver, const Dense& values);
SMALTI_API void solve(const Queue& q, const Solver* solver, const Dense& b, const Dense& x);
SMALTI_API Index merged_levels(const Queue& q, const Solver* solver);

struct SolverFacts {
  Index size, levels, bytes;
};
SMALTI_API SolverFacts facts_of(const Solver* solver);

/// Calls `call(b, x)` with the descriptors of two vectors or two matrices of `T`.
template <class T, class B, class X, class Call>
void with_sides(const B& b, X& x, const Call& call) {
  static_assert(scalar_type<T, ElementOf<B>, ElementOf<X>>() != ScalarType::f16,
                "solves take float, double or complex");
  constexpr int rank = rank_of_argument<X> == 1 ? 1 : 2;
  write_to<rank>(x, [&](const Dense& output) { call(input<rank>(b), output); });
}

}  // namespace detail

/// Solves with one triangle of a square CSR matrix, in float, double or complex.
///
/// The solver owns a copy of what it needs, so the caller's arrays may change or go. It serves any queue
/// on its device, and several threads may call `solve` at once, each on its own queue.
template <class T>
class TriangularSolver {
 public:
  /// Analyses the pattern and copies the values, ignoring the other triangle. Waits for `q`.
  ///
  /// `triangle` names a part of the matrix as the view reads it: to solve with the transpose of a stored
  /// lower triangle, pass `transposed(a)` or `adjoint(a)` and `Triangle::upper`.
  ///
  /// Throws SingularMatrix for a zero or missing diagonal entry, and InvalidArgument for a matrix that is
  /// not square, has 2^31 or more rows, or whose offsets or column indices are out of range.
  TriangularSolver(const Queue& q, const CsrView<T>& a, Triangle triangle,
                   Diagonal diagonal = Diagonal::stored, Merging merging = {})
      : solver_(
            detail::make_solver(q, detail::scalar_type<T>(), a.descriptor(), triangle, diagonal, merging)) {}
  TriangularSolver(const Queue& q, const CsrView<T>& a, Triangle triangle, Merging merging)
      : TriangularSolver(q, a, triangle, Diagonal::stored, merging) {}
  TriangularSolver(TriangularSolver&&) noexcept = default;
  TriangularSolver& operator=(TriangularSolver&&) noexcept = default;

  /// Takes new values for the same pattern: a vector with one for each stored entry, in the stored order. It
  /// does not wait: the device itself decides whether the merged levels are still accurate enough to use.
  ///
  /// A zero on the diagonal raises SingularMatrix: here on a CPU queue, and at the next `wait()` on a GPU.
  /// So does every solve until the values are mended, and it leaves x as it was.
  template <class Values>
  void set_values(const Queue& q, const Values& values) {
    detail::set_values(q, solver_.get(), detail::vector_of<T>(values));
  }

  /// Solves A x = b for two vectors, or for two matrices with a right-hand side in each column. They may have
  /// any strides. x may be b itself, and must not overlap it otherwise.
  ///
  /// Throws InvalidArgument for a wrong size, for overlap, and for memory that the device cannot reach.
  template <class B, class X>
  void solve(const Queue& q, const B& b, X&& x) const {
    using detail::Dense;
    detail::with_sides<T>(
        b, x, [&](const Dense& in, const Dense& out) { detail::solve(q, solver_.get(), in, out); });
  }

  /// The number of rows.
  Index size() const { return detail::facts_of(solver_.get()).size; }
  /// The rows in the longest chain of dependencies, which bounds how fast plain substitution can be.
  Index levels() const { return detail::facts_of(solver_.get()).levels; }
  /// How many of those are taken as one with the present values; 1 for plain substitution. Waits for `q`.
  Index merged_levels(const Queue& q) const { return detail::merged_levels(q, solver_.get()); }
  /// The memory that the solver holds: at most 8 times that of the matrix's arrays, or 64 MiB.
  Index bytes() const { return detail::facts_of(solver_.get()).bytes; }

 private:
  std::shared_ptr<detail::Solver> solver_;
};

}  // namespace smalti
