// Batched GEMV. The rows of all items count as one list. A block owns some of them, and splits k among the
// threads of each, laid out so that neighbours read neighbouring elements of a. Each thread has eight loads
// in flight, since reading a is all that takes time.
#include "backend/dispatch.hpp"
#include "cuda/kernels/warp.cuh"
#include "cuda/operations.hpp"

namespace smalti::detail::cuda {
namespace {

/// `Alignment` is that of both operands. A complex number loads whole only if that is its size.
template <int Alignment, class T>
__device__ SumOf<T> partial_sum(const T* a, Index a_step, const T* x, Index x_step, Index terms,
                                bool conjugate_x) {
  using S = SumOf<T>;
  constexpr int batch = sizeof(T) == 16 ? 4 : 8;
  S sum{};
  const auto load = [](const T* at) {
    return *static_cast<const T*>(__builtin_assume_aligned(at, Alignment));
  };
  const auto add = [&](int count) {
    T left[batch] = {};
    T right[batch] = {};
#pragma unroll
    for (int e = 0; e < batch; ++e, a += a_step, x += x_step) {
      __builtin_assume(__isGlobal(a) && __isGlobal(x));
      if (e < count) left[e] = load(a), right[e] = load(x);
    }
#pragma unroll
    for (int e = 0; e < batch; ++e)
      sum = multiply_add(S(left[e]), conjugate_if(conjugate_x, S(right[e])), sum);
  };
#pragma unroll 1
  for (; terms >= batch; terms -= batch) add(batch);
  if (terms > 0) add(static_cast<int>(terms));
  return sum;
}

template <class T>
__global__ __launch_bounds__(gemv_threads,
                             sizeof(T) >= 8 ? 4 : 6) void multiply_rows(const __grid_constant__ GemmProblem p,
                                                                        const GemvTiling t,
                                                                        Index first_block) {
  using S = SumOf<T>;
  __shared__ S partials[gemv_threads];
  const int thread = static_cast<int>(threadIdx.x);
  const int row_bits = gemv_thread_bits - t.slice_bits;
  const int slice = t.along_k ? thread & ((1 << t.slice_bits) - 1) : thread >> row_bits;
  const Index listed = ((first_block + blockIdx.x) << row_bits) +
                       (t.along_k ? thread >> t.slice_bits : thread & ((1 << row_bits) - 1));
  const Index item = quotient(listed, p.c.rows);
  const Index row = listed - item * p.c.rows;
  await_earlier_work();
  const bool live = item < p.c.count && admits(p.mask, item);
  const bool adds = live && !equals(factor_value<T>(p.alpha, item), 0);

  S sum{};
  if (adds) {  // conj(a) x is conj(a conj(x))
    const T* a = item_data<T>(p.a, item) + row * p.a.row_stride + slice * p.a.col_stride;
    const T* x = item_data<T>(p.b, item) + slice * p.b.row_stride;
    const auto sum_with = [&]<int Alignment>() {
      return partial_sum<Alignment>(a, p.a.col_stride << t.slice_bits, x, p.b.row_stride << t.slice_bits,
                                    (p.a.cols - slice + (1 << t.slice_bits) - 1) >> t.slice_bits,
                                    p.a.conjugate != p.b.conjugate);
    };
    const bool whole =
        !is_complex<T> || (reinterpret_cast<Index>(a) | reinterpret_cast<Index>(x)) % sizeof(T) == 0;
    sum = whole ? sum_with.template operator()<sizeof(T)>() : sum_with.template operator()<alignof(T)>();
  }

  // Slices in one warp meet by shuffles, and the rest in shared memory.
  const int first_bit = t.along_k ? 0 : row_bits;
  const int end_bit = first_bit + t.slice_bits;
#pragma unroll 1
  for (int bit = first_bit; bit < smaller(end_bit, warp_bits); ++bit) sum = sum + exchange(sum, 1 << bit);
  if (end_bit > warp_bits && t.slice_bits > 0) {
    partials[thread] = sum;
    __syncthreads();
    const int step = 1 << larger(first_bit, warp_bits);
    for (int other = step; slice == 0 && other < 1 << end_bit; other += step)
      sum = sum + partials[thread + other];
  }
  if (live && slice == 0) {
    const S result = update(adds, factor_value<T>(p.alpha, item), conjugate_if(p.a.conjugate, sum),
                            factor_value<T>(p.beta, item), item_data<T>(p.z, item) + row * p.z.row_stride);
    item_data<T>(p.c, item)[row * p.c.row_stride] = T(result);
  }
}

}  // namespace

void gemv(Stream& stream, const GemmProblem& p, const GemvTiling& t) {
  const auto kernel = with_any_type(p.type, []<class T>(T) { return &multiply_rows<T>; });
  for_each_grid(divide_up(p.c.count * p.c.rows, gemv_threads >> t.slice_bits),
                [&](Index first, unsigned blocks) {
                  stream.launch_chained(kernel, {blocks, gemv_threads}, p, t, first);
                });
}

}  // namespace smalti::detail::cuda
