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

namespace detail {

class SMALTI_API TriangularSolver {
 public:
  TriangularSolver(const Queue& q, ScalarType type, const Csr& a, Triangle triangle, Diagonal diagonal);
  TriangularSolver(TriangularSolver&& other) noexcept;
  TriangularSolver& operator=(TriangularSolver&& other) noexcept;
  ~TriangularSolver();

  void set_values(const Queue& q, const Dense& values);
  void solve(const Queue& q, const Dense& b, const Dense& x) const;
  Index size() const;
  Index levels() const;

 private:
  struct State;
  const State& state() const;
  std::unique_ptr<State> state_;
};

}  // namespace detail

/// Solves with one triangle of a square CSR matrix, in float, double or complex.
///
/// The solver owns a copy of what it needs, so the caller's arrays may change or go. It serves any queue
/// on its device, and several threads may call `solve` at once, each on its own queue.
template <class T>
class TriangularSolver {
  static_assert(detail::scalar_type<T>() != ScalarType::f16, "solves take float, double or complex");

 public:
  /// Analyses the pattern and copies the values, ignoring the other triangle. Waits for `q`.
  ///
  /// Throws SingularMatrix for a zero or missing diagonal entry, and InvalidArgument for a matrix that is
  /// not square, or whose offsets or column indices are out of range.
  TriangularSolver(const Queue& q, const CsrView<T>& a, Triangle triangle,
                   Diagonal diagonal = Diagonal::stored)
      : solver_(q, detail::scalar_type<T>(), a.descriptor(), triangle, diagonal) {}

  /// Takes new values for the same pattern: a vector with one for each entry of the CSR matrix, in its order.
  ///
  /// A zero on the diagonal raises SingularMatrix: here on a CPU queue, and at the next `wait()` on a GPU.
  /// So does every solve until the values are mended, and it leaves x as it was.
  template <class Values>
  void set_values(const Queue& q, const Values& values) {
    static_cast<void>(detail::scalar_type<T, detail::ElementOf<Values>>());
    solver_.set_values(q, detail::input<1>(values));
  }

  /// Solves A x = b for vectors of any stride. x may be b itself, and must not overlap it otherwise.
  ///
  /// Throws InvalidArgument for a wrong size, for overlap, and for memory that the device cannot reach.
  template <class B, class X>
  void solve(const Queue& q, const B& b, X&& x) const {
    using namespace detail;
    static_cast<void>(scalar_type<T, ElementOf<B>, ElementOf<X>>());
    write_to<1>(x, [&](const Dense& output) { solver_.solve(q, input<1>(b), output); });
  }

  /// The number of rows.
  Index size() const { return solver_.size(); }
  /// The rows in the longest chain of dependencies, which bounds how fast a parallel solve can be.
  Index levels() const { return solver_.levels(); }

 private:
  detail::TriangularSolver solver_;
};

}  // namespace smalti
