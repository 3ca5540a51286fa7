// axpy on contiguous elements. Memory bounds a long one, so a thread has four loads of each array in flight.
// A short one is bound by its launch, which is chained and has few arguments.
#include "backend/dispatch.hpp"
#include "cuda/kernels/warp.cuh"
#include "cuda/operations.hpp"

namespace smalti::detail::cuda {
namespace {

constexpr int threads = 256;
constexpr int per_thread = 4;
constexpr Index per_block = Index{threads} * per_thread;

template <class T>
__global__ __launch_bounds__(threads) void add_multiple(const Factor factor, const T* x, bool conjugate, T* y,
                                                        Index count) {
  using S = SumOf<T>;
  await_earlier_work();
  const S alpha = factor_value<T>(factor, 0);
  if (equals(alpha, 0)) return;
  const Index first = blockIdx.x * per_block + threadIdx.x;
  T terms[per_thread] = {};
  T sums[per_thread] = {};
#pragma unroll
  for (int e = 0; e < per_thread; ++e) {
    if (const Index i = first + e * threads; i < count) terms[e] = x[i], sums[e] = y[i];
  }
#pragma unroll
  for (int e = 0; e < per_thread; ++e) {
    if (const Index i = first + e * threads; i < count)
      y[i] = T(multiply_add(alpha, conjugate_if(conjugate, S(terms[e])), S(sums[e])));
  }
}

}  // namespace

bool suits_axpy(const CopyProblem& p) {
  return p.adds && is_contiguous(p.from) && is_contiguous(p.to) && p.to.rows / per_block < INT_MAX;
}

void axpy(Stream& stream, const CopyProblem& p) {
  with_any_type(p.to_type, [&]<class T>(T) {
    stream.launch_chained(add_multiple<T>, {static_cast<unsigned>(divide_up(p.to.rows, per_block)), threads},
                          p.alpha, item_data<T>(p.from, 0), p.from.conjugate, item_data<T>(p.to, 0),
                          p.to.rows);
  });
}

}  // namespace smalti::detail::cuda
