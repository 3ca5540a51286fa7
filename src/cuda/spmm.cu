// Launches CSR times dense.
#include "backend/dispatch.hpp"
#include "cuda/kernels/spmm.cuh"
#include "cuda/operations.hpp"

namespace smalti::detail::cuda {
namespace {

using Kernel = void (*)(SpmmProblem, SpmmTiling, sparse::Meeting);

template <class T, class Indexing>
Kernel kernel_for(const SpmmTiling& t) {
  constexpr int width = 16 / sizeof(T);
  if (t.chunked)
    return t.packs == 1 ? sparse::multiply<T, Indexing, width, 1> : sparse::multiply<T, Indexing, width, 2>;
  return t.packs == 1 ? sparse::multiply<T, Indexing, 0, 1> : sparse::multiply<T, Indexing, 0, 4>;
}

}  // namespace

void spmm(Stream& stream, const SpmmProblem& p, const SpmmTiling& t) {
  const Kernel kernel = with_blas_type(p.type, [&]<class T>(T) {
    return sparse::NarrowIndexing::serves(p) ? kernel_for<T, sparse::NarrowIndexing>(t)
                                             : kernel_for<T, sparse::WideIndexing>(t);
  });
  constexpr Index most_tiles = 65535;
  const Index width = tile_columns(t, p.type);
  const Index tiles = divide_up(p.y.cols, width);
  const Index slots = smaller(tiles, most_tiles) * t.helpers;
  void* const partial_sums = stream.workspace(slots * width * size_of(p.type));
  unsigned* const arrivals = stream.counters(slots);
  const Index block_rows = spmm_threads >> (t.lane_bits + t.split_bits);
  const Index most_rows = block_rows << 30;
  for (Index tile = 0; tile < tiles; tile += most_tiles) {
    for (Index row = 0; row < p.a.rows; row += most_rows) {
      const auto helper_blocks =
          static_cast<unsigned>(row == 0 ? divide_up(t.helpers, sparse::warps_per_block) : 0);
      const dim3 blocks(helper_blocks + divide_up(smaller(p.a.rows - row, most_rows), block_rows),
                        smaller(tiles - tile, most_tiles));
      stream.launch(kernel, {blocks, spmm_threads}, p, t, {partial_sums, arrivals, helper_blocks, tile, row});
    }
  }
}

}  // namespace smalti::detail::cuda
