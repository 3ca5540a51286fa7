// LU factorisation with partial pivoting, solves and inverses, for batches of square matrices in float,
// double or complex. A batch is strided or a pointer array, in any layout, under the rules at the head of
// gemm.hpp.
//
// Nothing waits, and a bad item harms no other. `status` is a vector of int with one element for each item:
// 0 if all is well, k if the k-th pivot (counting from 1) is the first that is zero, and `not_finite` for a
// NaN or an infinity. All throw InvalidArgument as `gemm_batched` does.
#pragma once

#include <smalti/operand.hpp>
#include <smalti/queue.hpp>

namespace smalti {

inline constexpr int not_finite = -1;

namespace detail {

struct TypedDense {
  ScalarType type = ScalarType::f64;
  Dense array;
};

struct LuExtras {
  bool in_double = false;
  bool determinants = false;
  TypedDense logs, signs;
};

SMALTI_API void lu(const Queue& q, const TypedDense& a, const Dense& pivots, const Dense& status,
                   const LuExtras& extras);
SMALTI_API void inverse(const Queue& q, const TypedDense& a, const TypedDense& inverse, const Dense& status,
                        const LuExtras& extras);
SMALTI_API void lu_solve(const Queue& q, ScalarType type, const Dense& lu, const Dense& pivots,
                         bool transposed, const Dense& b);

template <class X>
TypedDense typed(const Dense& array) {
  return {scalar_type<ElementOf<X>>(), array};
}

template <class X>
constexpr void require_ints() {
  static_assert(std::is_same_v<ElementOf<X>, int>, "pivots and statuses are vectors of int");
}

template <class LU, class Pivots, class B>
void lu_solve(const Queue& q, const LU& lu, const Pivots& pivots, bool transposed, B& b) {
  require_ints<Pivots>();
  write_to<3>(b, [&](const Dense& output) {
    lu_solve(q, scalar_type<ElementOf<B>, ElementOf<LU>>(), input<3>(lu), input<1>(pivots), transposed,
             output);
  });
}

}  // namespace detail

/// The optional last argument.
class LuOptions {
 public:
  /// Works in double precision on float matrices.
  [[nodiscard]] LuOptions in_double() const {
    LuOptions copy = *this;
    copy.extras_.in_double = true;
    return copy;
  }

  /// Also gives each determinant as sign exp(log), in two vectors of either precision. `logs` is real, and
  /// `signs` is complex if the matrices are. A singular item gets -infinity and 0, and one that is not finite
  /// gets NaN.
  template <class Logs, class Signs>
  [[nodiscard]] LuOptions log_determinants(Logs&& logs, Signs&& signs) const {
    LuOptions copy = *this;
    copy.extras_.determinants = true;
    detail::write_to<1>(logs,
                        [&](const detail::Dense& array) { copy.extras_.logs = detail::typed<Logs>(array); });
    detail::write_to<1>(
        signs, [&](const detail::Dense& array) { copy.extras_.signs = detail::typed<Signs>(array); });
    return copy;
  }

  /// For smalti's own use.
  const detail::LuExtras& extras() const { return extras_; }

 private:
  detail::LuExtras extras_;
};

/// Overwrites each item with L and U, as LAPACK's getrf does. `pivots` is a vector of int with n elements for
/// each item: step k swapped row k with row `pivots[item n + k]`, both counted from 0.
template <class A, class Pivots, class Status>
void lu_batched(const Queue& q, A&& a, Pivots&& pivots, Status&& status, const LuOptions& options = {}) {
  using namespace detail;
  require_ints<Pivots>();
  require_ints<Status>();
  write_to<3>(a, [&](const Dense& factors) {
    write_to<1>(pivots, [&](const Dense& rows) {
      write_to<1>(status,
                  [&](const Dense& codes) { lu(q, typed<A>(factors), rows, codes, options.extras()); });
    });
  });
}

/// Overwrites b with the solution of a x = b, from what `lu_batched` made of a. An item of b has any number
/// of columns. One whose status was not 0 gets infinities or NaN.
template <class LU, class Pivots, class B>
void solve_batched(const Queue& q, const LU& lu, const Pivots& pivots, B&& b) {
  detail::lu_solve(q, lu, pivots, false, b);
}
/// The same for the transpose of a. With `conjugated(lu)`, for its adjoint.
template <class LU, class Pivots, class B>
void solve_transposed_batched(const Queue& q, const LU& lu, const Pivots& pivots, B&& b) {
  detail::lu_solve(q, lu, pivots, true, b);
}

/// Inverts each item; `transposed(inverse)` receives the transposes. `inverse` may be `a` or `transposed(a)`.
/// The two may differ in precision, and the work is then in double. An item whose status is not 0 is filled
/// with NaN.
template <class A, class Inverse, class Status>
void inverse_batched(const Queue& q, const A& a, Inverse&& inverse, Status&& status,
                     const LuOptions& options = {}) {
  using namespace detail;
  require_ints<Status>();
  write_to<3>(inverse, [&](const Dense& output) {
    write_to<1>(status, [&](const Dense& codes) {
      detail::inverse(q, typed<A>(input<3>(a)), typed<Inverse>(output), codes, options.extras());
    });
  });
}

}  // namespace smalti
