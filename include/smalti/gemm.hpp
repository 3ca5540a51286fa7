// Dense matrix products.
#pragma once

#include <smalti/coefficient.hpp>
#include <smalti/queue.hpp>

namespace smalti {

namespace detail {
SMALTI_API void gemm_batched(const Queue& q, ScalarType type, const Factor& alpha, const Dense& a,
                             const Dense& b, const Factor& beta, const Dense& c);
}  // namespace detail

/// c[i] = alpha a[i] b[i] + beta c[i] for each item i, in half, float, double or complex.
///
/// Each operand is a strided or a pointer-array batch, in any layout. With beta = 0, c is not read; with
/// alpha = 0, neither a nor b is. The matrices that a pointer array names must be reachable by the device,
/// and an output among them must overlap no other matrix of the call.
///
/// Throws InvalidArgument for mismatched shapes or counts, for memory that the device cannot reach, and
/// for an output that overlaps itself or an input.
template <class A, class B, class C>
void gemm_batched(const Queue& q, const CoefficientFor<C>& alpha, const A& a, const B& b,
                  const CoefficientFor<C>& beta, C&& c) {
  using namespace detail;
  write_to<3>(c, [&](const Dense& output) {
    gemm_batched(q, scalar_type<ElementOf<C>, ElementOf<A>, ElementOf<B>>(), alpha.factor(), input<3>(a),
                 input<3>(b), beta.factor(), output);
  });
}

}  // namespace smalti
