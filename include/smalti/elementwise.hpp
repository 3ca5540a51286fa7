// Copies, sums and norms of vectors and matrices, under the rules at the head of gemm.hpp.
#pragma once

#include <smalti/coefficient.hpp>
#include <smalti/options.hpp>
#include <smalti/queue.hpp>

namespace smalti {

namespace detail {

SMALTI_API void copy(const Queue& q, const char* operation, ScalarType from_type, const Dense& from,
                     ScalarType to_type, const Dense& to, const Mask& mask);
SMALTI_API void axpy(const Queue& q, ScalarType type, const Factor& alpha, const Dense& x, const Dense& y);
SMALTI_API void scale(const Queue& q, ScalarType type, const Factor& alpha, const Dense& x);
SMALTI_API void dot(const Queue& q, ScalarType type, const Dense& x, const Dense& y, void* result,
                    bool on_device);
SMALTI_API void norm(const Queue& q, ScalarType type, const Dense& x, void* result, bool on_device);

template <class T>
struct PartOf {
  using Type = T;
};
template <class R>
struct PartOf<std::complex<R>> {
  using Type = R;
};

template <int Rank, class From, class To>
void copy(const Queue& q, const char* operation, const From& from, To& to, const Options& options) {
  write_to<Rank>(to, [&](const Dense& output) {
    copy(q, operation, scalar_type<ElementOf<From>>(), input<Rank>(from), scalar_type<ElementOf<To>>(),
         output, options.mask());
  });
}

template <class X, class Y>
void dot(const Queue& q, const X& x, const Y& y, ElementOf<X>* result, bool on_device) {
  constexpr int rank = rank_of_argument<X> == 1 ? 1 : 2;
  dot(q, scalar_type<ElementOf<X>, ElementOf<Y>>(), input<rank>(x), input<rank>(y), result, on_device);
}

}  // namespace detail

/// The real type that goes with an operand.
template <class X>
using RealFor = typename detail::PartOf<detail::LayoutOf<detail::ElementOf<X>>>::Type;

/// to = from, for two vectors or two matrices. `transposed(from)` transposes. The scalar types may differ,
/// and values then round to nearest; a complex `from` with a real `to` throws InvalidArgument.
template <class From, class To>
void copy(const Queue& q, const From& from, To&& to) {
  detail::copy<detail::rank_of_argument<To> == 1 ? 1 : 2>(q, "copy", from, to, {});
}

/// The same for each item of a batch.
template <class From, class To>
void copy_batched(const Queue& q, const From& from, To&& to, const Options& options = {}) {
  detail::copy<3>(q, "copy_batched", from, to, options);
}

/// y += alpha x, for vectors, matrices or batches.
template <class X, class Y>
void axpy(const Queue& q, const CoefficientFor<Y>& alpha, const X& x, Y&& y) {
  using namespace detail;
  write_to<rank_of_argument<Y>>(y, [&](const Dense& output) {
    axpy(q, scalar_type<ElementOf<X>, ElementOf<Y>>(), alpha.factor(), input<rank_of_argument<Y>>(x), output);
  });
}

/// x *= alpha, for a vector, a matrix or a batch. With alpha = 0, x is not read and becomes zeros.
template <class X>
void scale(const Queue& q, const CoefficientFor<X>& alpha, X&& x) {
  using namespace detail;
  write_to<rank_of_argument<X>>(
      x, [&](const Dense& output) { scale(q, scalar_type<ElementOf<X>>(), alpha.factor(), output); });
}

/// The sum of x[i] y[i] over two vectors or two matrices. Pass `conjugated(x)` for the inner product of
/// complex ones. This form waits for the result.
template <class X, class Y>
detail::ElementOf<X> dot(const Queue& q, const X& x, const Y& y) {
  detail::ElementOf<X> result{};
  detail::dot(q, x, y, &result, false);
  return result;
}
template <class X, class Y>
void dot(const Queue& q, const X& x, const Y& y, OnDevice<detail::ElementOf<X>> result) {
  detail::dot(q, x, y, result.pointer, true);
}

/// The Euclidean norm of a vector, or the Frobenius norm of a matrix. It overflows or underflows only if the
/// result does. This form waits for it.
template <class X>
RealFor<X> norm(const Queue& q, const X& x) {
  using namespace detail;
  RealFor<X> result{};
  norm(q, scalar_type<ElementOf<X>>(), input<rank_of_argument<X> == 1 ? 1 : 2>(x), &result, false);
  return result;
}
template <class X>
void norm(const Queue& q, const X& x, OnDevice<RealFor<X>> result) {
  using namespace detail;
  norm(q, scalar_type<ElementOf<X>>(), input<rank_of_argument<X> == 1 ? 1 : 2>(x), result.pointer, true);
}

}  // namespace smalti
