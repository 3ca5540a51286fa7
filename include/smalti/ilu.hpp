// Incomplete LU factorisation, as a preconditioner.
#pragma once

#include <smalti/triangular.hpp>

namespace smalti {

struct IluOptions {
  /// Reads the lower triangle alone, as that of a Hermitian matrix, and factors it as L D L' with a real D,
  /// so that the preconditioner is Hermitian as CG needs. The pivots may have either sign.
  bool hermitian = false;
  /// Moves each diagonal entry away from zero by this much of the largest entry of its row, which cures a
  /// breakdown at the cost of more iterations. A missing diagonal entry then counts as a stored zero.
  double shift = 0;
  Merging merging = {};
};

namespace detail {

class Ilu;
enum class Reading { plain, transposed, adjoint };

SMALTI_API std::shared_ptr<Ilu> make_ilu(const Queue& q, ScalarType type, const Csr& a,
                                         const IluOptions& options);
SMALTI_API void set_values(const Queue& q, Ilu* ilu, const Dense& values);
SMALTI_API void apply(const Queue& q, const Ilu* ilu, Reading reading, const Dense& r, const Dense& z);
SMALTI_API Csr factors_of(const Ilu* ilu);
SMALTI_API Index bytes_of(const Ilu* ilu);

}  // namespace detail

/// M = L U, with the pattern of a square CSR matrix, and equal to that matrix wherever it has an entry. It is
/// computed on the queue's device, in float, double or complex.
///
/// It owns its values and serves any queue on its device. Threads may share it as long as none calls
/// `set_values`.
template <class T>
class Ilu0 {
 public:
  /// Waits for `q`. Throws SingularMatrix for a breakdown, which is a zero or missing pivot, and otherwise as
  /// `TriangularSolver` does.
  Ilu0(const Queue& q, const CsrView<T>& a, const IluOptions& options = {})
      : ilu_(detail::make_ilu(q, detail::scalar_type<T>(), a.descriptor(), options)) {}
  Ilu0(Ilu0&&) noexcept = default;
  Ilu0& operator=(Ilu0&&) noexcept = default;

  /// Factors new values for the same pattern: a vector with one for each stored entry, in the stored order.
  /// It does not wait, and reports a breakdown as `TriangularSolver::set_values` does a zero.
  template <class Values>
  void set_values(const Queue& q, const Values& values) {
    detail::set_values(q, ilu_.get(), detail::vector_of<T>(values));
  }

  /// Solves M z = r, under the rules of `TriangularSolver::solve`. z may be r.
  template <class R, class Z>
  void apply(const Queue& q, const R& r, Z&& z) const {
    run(q, detail::Reading::plain, r, z);
  }
  /// The same with the transpose of M, and with its conjugate transpose. The first call of each sets its
  /// solves up and waits, so it must come before any recording of that call or of `set_values`.
  template <class R, class Z>
  void apply_transposed(const Queue& q, const R& r, Z&& z) const {
    run(q, detail::Reading::transposed, r, z);
  }
  template <class R, class Z>
  void apply_adjoint(const Queue& q, const R& r, Z&& z) const {
    run(q, detail::Reading::adjoint, r, z);
  }

  /// L below the diagonal, without its unit diagonal, and U, in the device's memory. Rows are sorted, offsets
  /// are `Index`, column indices are `unsigned`, and both count from 0. The view lasts as long as this
  /// object.
  CsrView<T> factors() const { return CsrView<T>(detail::factors_of(ilu_.get())); }
  /// The memory that the factors and their solvers hold.
  Index bytes() const { return detail::bytes_of(ilu_.get()); }

 private:
  template <class R, class Z>
  void run(const Queue& q, detail::Reading reading, const R& r, Z& z) const {
    using detail::Dense;
    detail::with_sides<T>(
        r, z, [&](const Dense& in, const Dense& out) { detail::apply(q, ilu_.get(), reading, in, out); });
  }

  std::shared_ptr<detail::Ilu> ilu_;
};

}  // namespace smalti
