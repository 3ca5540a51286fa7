// Dense products: matrix times matrix, matrix times vector, and outer products, alone or in batches.
//
// All take float, double and complex operands, and half, which adds in float. Any operand may have any
// strides, and an input may be `conjugated`. With beta = 0 the old output is not read, and with alpha = 0 no
// input is. A batch is strided, a pointer array or a MixedBatch. The matrices that the last two name must be
// reachable by the device, and an output among them must overlap no other matrix of the call.
//
// All throw InvalidArgument for mismatched shapes or counts, for memory that the device cannot reach, and for
// an output that overlaps itself or an input.
#pragma once

#include <smalti/coefficient.hpp>
#include <smalti/options.hpp>
#include <smalti/queue.hpp>

namespace smalti {

namespace detail {

/// Which call it is, for its messages and for the shapes that it allows.
enum class Product {
  gemm,
  gemm_into,
  gemv,
  ger,
  gerc,
  gemm_batched,
  gemv_batched,
  ger_batched,
  gerc_batched
};

/// c = alpha a b + beta z. For an outer product, b is given as a column.
SMALTI_API void multiply(const Queue& q, Product call, ScalarType type, const Factor& alpha, const Dense& a,
                         const Dense& b, const Factor& beta, const Dense& z, const Dense& c,
                         const Options& options);

template <int RankA, int RankB, int RankC, class A, class B, class C>
void multiply(const Queue& q, Product call, const Factor& alpha, const A& a, const B& b, const Factor& beta,
              C& c, const Options& options) {
  write_to<RankC>(c, [&](const Dense& output) {
    multiply(q, call, scalar_type<ElementOf<C>, ElementOf<A>, ElementOf<B>>(), alpha, input<RankA>(a),
             input<RankB>(b), beta, output, output, options);
  });
}

}  // namespace detail

/// c = alpha a b + beta c.
template <class A, class B, class C>
void gemm(const Queue& q, const CoefficientFor<C>& alpha, const A& a, const B& b,
          const CoefficientFor<C>& beta, C&& c, const Options& options = {}) {
  detail::multiply<2, 2, 2>(q, detail::Product::gemm, alpha.factor(), a, b, beta.factor(), c, options);
}

/// r = alpha x y + beta z. r may be z itself, and must not overlap it otherwise.
template <class X, class Y, class Z, class R,
          std::enable_if_t<!std::is_same_v<std::decay_t<R>, Options>, int> = 0>
void gemm(const Queue& q, const CoefficientFor<Z>& alpha, const X& x, const Y& y,
          const CoefficientFor<Z>& beta, const Z& z, R&& r, const Options& options = {}) {
  using namespace detail;
  write_to<2>(r, [&](const Dense& output) {
    multiply(q, Product::gemm_into, scalar_type<ElementOf<R>, ElementOf<X>, ElementOf<Y>, ElementOf<Z>>(),
             alpha.factor(), input<2>(x), input<2>(y), beta.factor(), input<2>(z), output, options);
  });
}

/// y = alpha a x + beta y.
template <class A, class X, class Y>
void gemv(const Queue& q, const CoefficientFor<Y>& alpha, const A& a, const X& x,
          const CoefficientFor<Y>& beta, Y&& y) {
  detail::multiply<2, 1, 1>(q, detail::Product::gemv, alpha.factor(), a, x, beta.factor(), y, {});
}

/// a(i, j) += alpha x[i] y[j].
template <class X, class Y, class A>
void ger(const Queue& q, const CoefficientFor<A>& alpha, const X& x, const Y& y, A&& a) {
  detail::multiply<1, 1, 2>(q, detail::Product::ger, alpha.factor(), x, y, {1}, a, {});
}

/// a(i, j) += alpha x[i] conj(y[j]).
template <class X, class Y, class A>
void gerc(const Queue& q, const CoefficientFor<A>& alpha, const X& x, const Y& y, A&& a) {
  detail::multiply<1, 1, 2>(q, detail::Product::gerc, alpha.factor(), x, conjugated(y), {1}, a, {});
}

// The same for each item of a batch. Alpha and beta may be `per_item`, and a batch of vectors has one column.

template <class A, class B, class C>
void gemm_batched(const Queue& q, const CoefficientFor<C>& alpha, const A& a, const B& b,
                  const CoefficientFor<C>& beta, C&& c, const Options& options = {}) {
  detail::multiply<3, 3, 3>(q, detail::Product::gemm_batched, alpha.factor(), a, b, beta.factor(), c,
                            options);
}

template <class A, class X, class Y>
void gemv_batched(const Queue& q, const CoefficientFor<Y>& alpha, const A& a, const X& x,
                  const CoefficientFor<Y>& beta, Y&& y, const Options& options = {}) {
  detail::multiply<3, 3, 3>(q, detail::Product::gemv_batched, alpha.factor(), a, x, beta.factor(), y,
                            options);
}

template <class X, class Y, class A>
void ger_batched(const Queue& q, const CoefficientFor<A>& alpha, const X& x, const Y& y, A&& a,
                 const Options& options = {}) {
  detail::multiply<3, 3, 3>(q, detail::Product::ger_batched, alpha.factor(), x, y, {1}, a, options);
}

template <class X, class Y, class A>
void gerc_batched(const Queue& q, const CoefficientFor<A>& alpha, const X& x, const Y& y, A&& a,
                  const Options& options = {}) {
  detail::multiply<3, 3, 3>(q, detail::Product::gerc_batched, alpha.factor(), x, conjugated(y), {1}, a,
                            options);
}

}  // namespace smalti
