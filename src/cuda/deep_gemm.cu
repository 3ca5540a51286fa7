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

template <class T>
__device__ bool has_product(const GemmProblem& p, Index item) {
  return admits(p.mask, item) && !equals(factor_value<T>(p.alpha, item), 0);
}

/// One warp leaves its part of a tile's sum in `sums`.
template <class T>
__device__ void sum_stretch(const GemmProblem& p, const Tile& tile, Index first, Index length,
                            SumOf<T>* sums) {
  TensorTile<T, 1, 2> held({0, 0, 1, 1});
  if (first < p.a.cols && has_product<T>(p, tile.item)) {
    const auto lines = [&](const Dense& operand, Index line) {
      const Piece<T> piece = piece_of<T>(operand, tile.item).block(line, first, side, length);
      return Panel<T, false>{piece.data, piece.row_stride, piece.col_stride, static_cast<int>(piece.rows),
                             operand.conjugate};
    };
    held.template add_in_rounds<is_complex<T> ? 2 : 4>(lines(p.a, tile.row), lines(transposed(p.b), tile.col),
                                                       static_cast<int>(smaller(length, p.a.cols - first)));
  }
  held.for_each([&](int i, int j, const SumOf<T>& sum) { sums[i + j * side] = sum; });
}

/// The sum over the blocks of one tile, in the last of them. The others get false.
template <class S>
__device__ bool join_blocks(S& sum, bool wanted, S* partials, unsigned* counters) {
  S* const own = partials + Index{blockIdx.x} * gridDim.y * threads + threadIdx.x;
  if (wanted) own[blockIdx.y * threads] = sum;
  if (!last_warp_to_arrive(counters + blockIdx.x * deep_warps + threadIdx.x / warp_size, gridDim.y) ||
      !wanted)
    return false;
  sum = S{};
#pragma unroll 8
  for (unsigned block = 0; block < gridDim.y; ++block) sum = sum + load_fresh(own + block * threads);
  return true;
}

template <class T>
__global__ __launch_bounds__(threads, 3) void multiply_deep(const __grid_constant__ GemmProblem p,
                                                            const DeepTiling t, SumOf<T>* partials,
                                                            unsigned* counters) {
  __shared__ SumOf<T> sums[deep_warps][side * side];
  const int warp = static_cast<int>(warp_id());
  const int tiles = deep_warps >> t.warp_bits;
  const Index first_tile = Index{blockIdx.x} * tiles;
  if (const Index own = first_tile + (warp >> t.warp_bits); own < p.tiles.count) {
    const Index stretch = (blockIdx.y << t.warp_bits) + (warp & ((1 << t.warp_bits) - 1));
    sum_stretch<T>(p, tile_of(p.tiles, p.c, own), stretch * t.stretch, t.stretch, sums[warp]);
  }
  __syncthreads();

  for (int number = 0; number < smaller<Index>(tiles, p.tiles.count - first_tile); ++number) {
    const Tile tile = tile_of(p.tiles, p.c, first_tile + number);
    const Index i = tile.row + threadIdx.x % side;
    const Index j = tile.col + threadIdx.x / side;
    const bool wanted = i < p.c.rows && j < p.c.cols && admits(p.mask, tile.item);
    SumOf<T> sum{};
    for (int w = number << t.warp_bits; w < (number + 1) << t.warp_bits; ++w)
      sum = sum + sums[w][threadIdx.x];
    if (gridDim.y > 1 ? !join_blocks(sum, wanted, partials, counters) : !wanted) continue;
    piece_of<T>(p.c, tile.item)(i, j) =
        T(update(has_product<T>(p, tile.item), factor_value<T>(p.alpha, tile.item), sum,
                 factor_value<T>(p.beta, tile.item), &piece_of<T>(p.z, tile.item)(i, j)));
  }
}

}  // namespace

void deep_gemm(Stream& stream, GemmProblem p, const DeepTiling& t) {
  p.tiles = even_tiles(p.c, side);
  const dim3 blocks(divide_up(p.tiles.count, deep_warps >> t.warp_bits), t.blocks);
  with_any_type(p.type, [&]<class T>(T) {
    const bool joins = t.blocks > 1;
    void* partials = joins ? stream.workspace(sizeof(SumOf<T>) * blocks.x * blocks.y * threads) : nullptr;
    stream.launch(multiply_deep<T>, {blocks, threads}, p, t, static_cast<SumOf<T>*>(partials),
                  joins ? stream.counters(blocks.x * deep_warps) : nullptr);
  });
}

}  // namespace smalti::detail::cuda
