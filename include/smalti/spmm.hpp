// Sparse matrices times dense ones.
#pragma once

#include <smalti/coefficient.hpp>
#include <smalti/csr.hpp>
#include <smalti/queue.hpp>

namespace smalti {

namespace detail {

SMALTI_API void spmm(const Queue& q, const char* operation, ScalarType type, const Factor& alpha,
                     const Csr& a, const Dense& x, const Factor& beta, const Dense& y);

template <int Rank, class T, class X, class Y>
void spmm(const Queue& q, const Factor& alpha, const CsrView<T>& a, const X& x, const Factor& beta, Y& y) {
  constexpr ScalarType type = scalar_type<T, ElementOf<X>, ElementOf<Y>>();
  static_assert(type != ScalarType::f16, "sparse products take float, double or complex");
  write_to<Rank>(y, [&](const Dense& output) {
    spmm(q, Rank == 1 ? "spmv" : "spmm", type, alpha, a.descriptor(), input<Rank>(x), beta, output);
  });
}

}  // namespace detail

/// y = alpha a x + beta y for matrices x and y of any layout, in float, double or complex. Row-major is
/// fastest. It needs no set-up, and reads the caller's arrays on each call.
///
/// With beta = 0, y is not read; with alpha = 0, neither a nor x is. The offsets and column indices of `a`
/// must be valid: this call does not read them ahead of the product.
///
/// Throws InvalidArgument for mismatched shapes, for memory that the device cannot reach, and for an
/// output that overlaps itself or an input.
template <class T, class X, class Y>
void spmm(const Queue& q, const CoefficientFor<Y>& alpha, const CsrView<T>& a, const X& x,
          const CoefficientFor<Y>& beta, Y&& y) {
  detail::spmm<2>(q, alpha.factor(), a, x, beta.factor(), y);
}

/// y = alpha a x + beta y for vectors x and y, under the rules of `spmm`.
template <class T, class X, class Y>
void spmv(const Queue& q, const CoefficientFor<Y>& alpha, const CsrView<T>& a, const X& x,
          const CoefficientFor<Y>& beta, Y&& y) {
  detail::spmm<1>(q, alpha.factor(), a, x, beta.factor(), y);
}

}  // namespace smalti
