// Solves with small dense triangles, for many right-hand sides. A block holds the triangle in shared memory, and each
// thread one side in registers. Memory bounds the speed.
#include "backend/dispatch.hpp"
#include "backend/elimination.hpp"
#include "cuda/kernels/lines.cuh"
#include "cuda/operations.hpp"

namespace smalti::detail::cuda {
namespace {

constexpr int most_warps = 4;

template <class T>
__global__ __launch_bounds__(most_warps* warp_size) void substitute(const __grid_constant__ SmallTriangle p, Index first_block) {
  constexpr int size = SmallTriangle::most_rows;
  __shared__ __align__(16) T columns[size][size];
  __shared__ LineExchange<T> exchanges[most_warps];
  const Index parts = divide_up(p.b.cols, blockDim.x);
  const Index item = quotient(first_block + blockIdx.x, parts);
  const Index first = (first_block + blockIdx.x - item * parts) * blockDim.x + threadIdx.x - lane_id();
  const auto n = static_cast<int>(p.b.rows);
  await_earlier_work();
  const auto pair = p.as_lower<T>(item);
  const auto place = [&](int lane, int i) { return i < n && first + lane < p.b.cols ? &pair.b(i, first + lane) : nullptr; };
  const auto get = [&](int lane, int i) { return place(lane, i) != nullptr ? *place(lane, i) : T{}; };
  const auto put = [&](int lane, int i, T value) {
    if (place(lane, i) != nullptr) *place(lane, i) = value;
  };
  const bool exchanged = magnitude(p.b.row_stride) < magnitude(p.b.col_stride);

  const bool by_rows = magnitude(p.matrix.col_stride) < magnitude(p.matrix.row_stride);
#pragma unroll 8
  for (unsigned e = threadIdx.x; e < size * size; e += blockDim.x) {
    const int i = static_cast<int>(by_rows ? e / size : e % size);
    const int j = static_cast<int>(by_rows ? e % size : e / size);
    columns[j][i] = i < n && j <= i ? conjugate_if(p.matrix.conjugate, pair.matrix(i, j)) : T{};
  }
  T x[size];
  if (exchanged) {
    exchanges[warp_id()].load(x, get);
  } else {
#pragma unroll
    for (int i = 0; i < size; ++i) x[i] = get(lane_id(), i);
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < size; ++k) {
    if (!p.unit && k < n) x[k] = x[k] / columns[k][k];
#pragma unroll
    for (int i = k + 1; i < size; ++i) x[i] = multiply_add(-columns[k][i], x[k], x[i]);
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
  for_each_grid(p.b.count * divide_up(p.b.cols, threads), [&](Index first, unsigned blocks) { stream.launch_chained(kernel, {blocks, threads}, p, first); });
}

}  // namespace smalti::detail::cuda
