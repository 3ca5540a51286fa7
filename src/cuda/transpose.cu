// Transposed copies. A block passes one tile through shared memory, so that both ends go along their memory,
// whose bandwidth bounds it.
#include "backend/dispatch.hpp"
#include "cuda/kernels/warp.cuh"
#include "cuda/operations.hpp"

namespace smalti::detail::cuda {
namespace {

constexpr int side = warp_size;
constexpr int warps = 8;
constexpr Index longest_grid = 65535;

template <class T>
__global__ __launch_bounds__(warps* warp_size) void transpose_tiles(const Dense from, const Dense to) {
  __shared__ T held[side][side + 1];
  await_earlier_work();
  const Index row = Index{blockIdx.x} * side;
  const Index col = Index{blockIdx.y} * side;
  const auto rows = static_cast<int>(smaller<Index>(to.rows - row, side));
  const auto cols = static_cast<int>(smaller<Index>(to.cols - col, side));
  const auto warp = static_cast<int>(threadIdx.x / warp_size);
  const T* source = item_data<T>(from, blockIdx.z) + (row + warp) * from.row_stride + col + lane_id();
  T* target = item_data<T>(to, blockIdx.z) + (col + warp) * to.col_stride + row + lane_id();
  __builtin_assume(__isGlobal(source) && __isGlobal(target));
#pragma unroll
  for (int i = 0; i < side; i += warps) {
    if (warp + i < rows && lane_id() < cols) held[warp + i][lane_id()] = source[i * from.row_stride];
  }
  __syncthreads();
#pragma unroll
  for (int j = 0; j < side; j += warps) {
    if (warp + j < cols && lane_id() < rows)
      target[j * to.col_stride] = conjugate_if(from.conjugate, held[lane_id()][warp + j]);
  }
}

}  // namespace

bool suits_transposition(const CopyProblem& p) {
  const bool fits = larger(p.to.count, larger(p.to.rows >> 15, p.to.cols) / side) < longest_grid;
  return is_transposition(p) && p.mask.bytes == 0 && fits && smaller(p.to.rows, p.to.cols) >= side / 2;
}

void transpose(Stream& stream, const CopyProblem& p) {
  const dim3 blocks(divide_up(p.to.rows, side), divide_up(p.to.cols, side), p.to.count);
  stream.launch_chained(with_any_type(p.to_type, []<class T>(T) { return &transpose_tiles<T>; }),
                        {blocks, warps * warp_size}, p.from, p.to);
}

}  // namespace smalti::detail::cuda
