// Solves with small dense triangles, for many right-hand sides. A block holds the triangle in shared memory,
// and each thread one side in registers. Memory bounds the speed.
#include "backend/dispatch.hpp"
#include "backend/elimination.hpp"
#include "cuda/kernels/async_copy.cuh"
#include "cuda/kernels/lines.cuh"
#include "cuda/operations.hpp"

namespace smalti::detail::cuda {
namespace {

constexpr int most_warps = 4;

template <class T>
__global__ __launch_bounds__(most_warps* warp_size) void substitute(const __grid_constant__ SmallTriangle p,
                                                                    Index first_block) {
  constexpr int size = SmallTriangle::most_rows;
  __shared__ __align__(16) T columns[size][size];
  __shared__ LineExchange<T> exchanges[most_warps];
  const Index parts = divide_up(p.b.cols, blockDim.x);
  const Index item = quotient(first_block + blockIdx.x, parts);
  const Index first = (first_block + blockIdx.x - item * parts) * blockDim.x + threadIdx.x - lane_id();
  const auto n = static_cast<int>(p.b.rows);
  await_earlier_work();
  const auto pair = p.as_lower<T>(item);
  T* const sides = &pair.b(0, first);
  __builtin_assume(__isGlobal(sides));
  const auto count = static_cast<int>(smaller<Index>(warp_size, p.b.cols - first));
  const auto place = [&](int lane, int i) -> T& {
    return sides[i * pair.b.row_stride + lane * pair.b.col_stride];
  };
  const auto get = [&](int lane, int i) { return i < n && lane < count ? place(lane, i) : T{}; };
  const auto put = [&](int lane, int i, T value) {
    if (i < n && lane < count) place(lane, i) = value;
  };
  const bool exchanged = magnitude(p.b.row_stride) < magnitude(p.b.col_stride);

  const bool by_rows = magnitude(p.matrix.col_stride) < magnitude(p.matrix.row_stride);
#pragma unroll 1
  for (unsigned e = threadIdx.x; e < size * size; e += blockDim.x) {
    const int i = static_cast<int>(by_rows ? e / size : e % size);
    const int j = static_cast<int>(by_rows ? e % size : e / size);
    if (i < n && j <= i) {
      start_element_copy(&columns[j][i], &pair.matrix(i, j));
    } else {
      columns[j][i] = T{};
    }
  }
  commit_copies();
  T x[size];
  if (exchanged) {
    exchanges[warp_id()].load(x, get);
  } else {
#pragma unroll
    for (int i = 0; i < size; ++i) x[i] = get(lane_id(), i);
  }
  await_copies<0>();
  __syncthreads();
  const auto at = [&](int i, int k) { return conjugate_if(p.matrix.conjugate, columns[k][i]); };
#pragma unroll
  for (int k = 0; k < size; ++k) {
    if (!p.unit && k < n) x[k] = x[k] / at(k, k);
#pragma unroll
    for (int i = k + 1; i < size; ++i) x[i] = multiply_add(-at(i, k), x[k], x[i]);
  }
  if (exchanged) return exchanges[warp_id()].store(x, put);
#pragma unroll
  for (int i = 0; i < size; ++i) put(lane_id(), i, x[i]);
}

}  // namespace

void solve_small(Stream& stream, const SmallTriangle& p) {
  const Index warps = divide_up(p.b.cols, warp_size);
  const auto threads = static_cast<int>(divide_up(warps, divide_up(warps, most_warps))) * warp_size;
  const auto kernel = with_blas_type(p.type, []<class T>(T) { return &substitute<T>; });
  for_each_grid(p.b.count * divide_up(p.b.cols, threads), [&](Index first, unsigned blocks) {
    stream.launch_chained(kernel, {blocks, threads}, p, first);
  });
}

}  // namespace smalti::detail::cuda
