// GEMM with few results and long sums, which is bound by the latency of its loads. The sum of a 16 x 16 tile
// is cut into stretches of k, one for each warp. A block's stretches meet in shared memory. Where a tile has
// several blocks, their sums meet in workspace, and the last to arrive adds them in a fixed order.
#include "backend/dispatch.hpp"
#include "cuda/kernels/tiles.cuh"
#include "cuda/kernels/warp.cuh"
#include "cuda/operations.hpp"

namespace smalti::detail::cuda {
namespace {

constexpr int side = deep_tile_side;
constexpr int threads = deep_warps * warp_size;
static_assert(threads == side * side, "a thread finishes one element of a tile");

/// The sum over the blocks of one tile, in the last of them. The others get false.
template <class S>
__device__ bool join_blocks(S& sum, bool wanted, S* partials, unsigned* counters) {
  S* const own = partials + blockIdx.x * gridDim.y * threads + threadIdx.x;
  if (wanted) own[blockIdx.y * threads] = sum;
  if (!last_warp_to_arrive(counters + blockIdx.x * deep_warps + threadIdx.x / warp_size, gridDim.y) ||
      !wanted)
    return false;
  sum = S{};
  constexpr unsigned batch = 8;
  for (unsigned first = 0; first < gridDim.y; first += batch) {
    S parts[batch];
#pragma unroll
    for (unsigned i = 0; i < batch; ++i)
      parts[i] = load_fresh(own + smaller(first + i, gridDim.y - 1) * threads);
#pragma unroll
    for (unsigned i = 0; i < batch; ++i) sum = first + i < gridDim.y ? sum + parts[i] : sum;
  }
  return true;
}

template <class T>
__global__ __launch_bounds__(threads, 2) void multiply_deep(const __grid_constant__ GemmProblem p,
                                                            Index stretch, SumOf<T>* partials,
                                                            unsigned* counters) {
  using S = SumOf<T>;
  __shared__ S sums[deep_warps][side * side];
  const auto [item, row, col] = tile_of({side, gridDim.x, nullptr}, p.c, blockIdx.x);
  await_earlier_work();
  if (!admits(p.mask, item)) return;
  const S alpha = factor_value<T>(p.alpha, item);

  TensorTile<T, 1, 2> tile({0, 0, 1, 1});
  const unsigned warp = warp_id();
  if (const Index first = (blockIdx.y * deep_warps + warp) * stretch; first < p.a.cols && !equals(alpha, 0)) {
    const Piece<T> a = piece_of<T>(p.a, item).block(row, first, side, stretch);
    const Piece<T> b = piece_of<T>(p.b, item).transposed().block(col, first, side, stretch);
    tile.template add_ahead<steps_ahead<T>>(panel_of(a, static_cast<int>(a.rows), p.a.conjugate),
                                            panel_of(b, static_cast<int>(b.rows), p.b.conjugate), a.cols);
  }
  tile.for_each([&](int i, int j, const S& sum) { sums[warp][i + j * side] = sum; });
  __syncthreads();

  const Index i = row + threadIdx.x % side;
  const Index j = col + threadIdx.x / side;
  const bool wanted = i < p.c.rows && j < p.c.cols;
  S sum{};
  for (const auto& part : sums) sum = sum + part[threadIdx.x];
  if (gridDim.y > 1 ? !join_blocks(sum, wanted, partials, counters) : !wanted) return;
  piece_of<T>(p.c, item)(i, j) =
      T(update(!equals(alpha, 0), alpha, sum, factor_value<T>(p.beta, item), &piece_of<T>(p.z, item)(i, j)));
}

}  // namespace

void deep_gemm(Stream& stream, const GemmProblem& p, int parts) {
  const dim3 blocks(even_tiles(p.c, side).count, parts);
  const Index stretch = round_up(divide_up(p.a.cols, parts * deep_warps), 16);
  with_any_type(p.type, [&]<class T>(T) {
    void* partials = parts > 1 ? stream.workspace(sizeof(SumOf<T>) * blocks.x * blocks.y * threads) : nullptr;
    stream.launch_chained(multiply_deep<T>, {blocks, threads}, p, stretch, static_cast<SumOf<T>*>(partials),
                          parts > 1 ? stream.counters(blocks.x * deep_warps) : nullptr);
  });
}

}  // namespace smalti::detail::cuda
