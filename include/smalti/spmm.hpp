// Sparse matrices times dense ones, in half (which adds in float), float, double or complex.
#pragma once

#include <memory>

#include <smalti/coefficient.hpp>
#include <smalti/csr.hpp>
#include <smalti/queue.hpp>

namespace smalti {

namespace detail {

class ProductPlan;

SMALTI_API std::shared_ptr<ProductPlan> plan_product(const Queue& q, ScalarType type, const Csr& a);
SMALTI_API void set_values(const Queue& q, ProductPlan* plan, const Dense& values);

SMALTI_API void spmm(const Queue& q, const char* operation, ScalarType type, const Factor& alpha,
                     const Csr& a, const Dense& x, const Factor& beta, const Dense& y);
SMALTI_API void spmm(const Queue& q, const char* operation, ScalarType type, const Factor& alpha,
                     const ProductPlan* plan, const Dense& x, const Factor& beta, const Dense& y);

template <int Rank, class A, class X, class Y>
void spmm(const Queue& q, const Factor& alpha, const A& a, const X& x, const Factor& beta, Y& y) {
  constexpr ScalarType type = scalar_type<typename A::element_type, ElementOf<X>, ElementOf<Y>>();
  write_to<Rank>(y, [&](const Dense& output) {
    spmm(q, Rank == 1 ? "spmv" : "spmm", type, alpha, a.descriptor(), input<Rank>(x), beta, output);
  });
}

}  // namespace detail

/// A checked and sorted copy of a CSR matrix, which `spmm` and `spmv` take in its place. It holds the matrix
/// as the view reads it, so a plan of `transposed(a)` is as fast as any other matrix.
///
/// It serves any queue on its device, and threads may share it as long as none calls `set_values`.
template <class T>
class SpmmPlan {
 public:
  using element_type = const T;

  /// Waits for `q`. Throws InvalidArgument for an offset or column index that is out of range, and for 2^31
  /// or more rows or columns.
  SpmmPlan(const Queue& q, const CsrView<T>& a)
      : plan_(detail::plan_product(q, detail::scalar_type<T>(), a.descriptor())) {}
  SpmmPlan(SpmmPlan&&) noexcept = default;
  SpmmPlan& operator=(SpmmPlan&&) noexcept = default;

  /// Takes new values for the same pattern: a vector with one for each stored entry, in the stored order.
  template <class Values>
  void set_values(const Queue& q, const Values& values) {
    detail::set_values(q, plan_.get(), detail::vector_of<T>(values));
  }

  /// For smalti's own use.
  const detail::ProductPlan* descriptor() const { return plan_.get(); }

 private:
  std::shared_ptr<detail::ProductPlan> plan_;
};

/// y = alpha a x + beta y for matrices x and y of any layout. Row-major is fastest. `a` is an SpmmPlan, or a
/// CsrView, which needs no set-up and whose arrays are read on each call.
///
/// With beta = 0, y is not read; with alpha = 0, neither a nor x is. The offsets and column indices of a view
/// must be valid: this call does not read them ahead of the product.
///
/// Throws InvalidArgument for mismatched shapes, for memory that the device cannot reach, and for an
/// output that overlaps itself or an input.
template <class A, class X, class Y>
void spmm(const Queue& q, const CoefficientFor<Y>& alpha, const A& a, const X& x,
          const CoefficientFor<Y>& beta, Y&& y) {
  detail::spmm<2>(q, alpha.factor(), a, x, beta.factor(), y);
}

/// y = alpha a x + beta y for vectors x and y, under the rules of `spmm`.
template <class A, class X, class Y>
void spmv(const Queue& q, const CoefficientFor<Y>& alpha, const A& a, const X& x,
          const CoefficientFor<Y>& beta, Y&& y) {
  detail::spmm<1>(q, alpha.factor(), a, x, beta.factor(), y);
}

}  // namespace smalti
