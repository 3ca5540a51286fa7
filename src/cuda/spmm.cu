// Launches CSR times dense.
#include "backend/dispatch.hpp"
#include "cuda/kernels/spmm.cuh"
#include "cuda/operations.hpp"

namespace smalti::detail::cuda {
namespace {

using Kernel = void (*)(SpmmProblem, SpmmTiling, Meeting);

/// A thread has about eight loads in flight. The resident blocks cap its registers at what those need.
template <class T, bool Chunked, int Packs>
Kernel kernel_with() {
  constexpr int batch = Packs > 2 ? 2 : (Chunked || sizeof(T) == 16 ? 4 : 8);
  constexpr int size = Packs * (Chunked ? 2 : 1);
  constexpr int for_reals = size == 1 ? 5 : (size <= 4 ? 4 : 3);
  constexpr bool long_sums = is_complex<T> || (Chunked && sizeof(T) < sizeof(double));
  constexpr int resident = for_reals - (long_sums && size != 2 ? 1 : 0);
  return multiply < RowSum<T, Chunked, Packs, batch>, sizeof(T) == 16 && Packs >= 4 ? 2 : resident > ;
}

template <class T>
Kernel kernel_for(const SpmmTiling& t) {
  if (t.packs == 1) return t.chunked ? kernel_with<T, true, 1>() : kernel_with<T, false, 1>();
  if (t.chunked) return t.packs == 2 ? kernel_with<T, true, 2>() : kernel_with<T, true, 4>();
  if constexpr (sizeof(T) < 16) {
    if (t.packs == 8) return kernel_with<T, false, 8>();
  }
  return kernel_with<T, false, 4>();
}

}  // namespace

void spmm(Stream& stream, const SpmmProblem& p, const SpmmTiling& t) {
  const Kernel kernel = with_any_type(p.type, [&]<class T>(T) { return kernel_for<T>(t); });
  const Index most_tiles = Index{65535} << t.tile_bits;
  const Index width = tile_columns(t, p.type);
  const Index tiles = divide_up(p.y.cols, width);
  Meeting meeting{};
  if (const Index slots = smaller(tiles, most_tiles) * t.helpers; slots > 0) {
    meeting.partial_sums = stream.workspace(slots * width * larger<Index>(size_of(p.type), sizeof(float)));
    meeting.arrivals = stream.counters(slots);
  }
  const Index block_rows = spmm_warps << t.row_bits;
  const Index most_rows = block_rows << 24;
  const int shared_bytes = spmm_warps * t.window * static_cast<int>(size_of(p.type) + sizeof(unsigned));
  for (meeting.first_tile = 0; meeting.first_tile < tiles; meeting.first_tile += most_tiles) {
    for (meeting.first_row = 0; meeting.first_row < p.a.rows; meeting.first_row += most_rows) {
      meeting.helper_blocks =
          static_cast<unsigned>(meeting.first_row == 0 ? divide_up(t.helpers, spmm_warps) : 0);
      const Index row_blocks = divide_up(smaller(p.a.rows - meeting.first_row, most_rows), block_rows);
      const dim3 blocks((meeting.helper_blocks + row_blocks) << t.tile_bits,
                        divide_up(smaller(tiles - meeting.first_tile, most_tiles), 1 << t.tile_bits));
      stream.launch_chained(kernel, {blocks, spmm_threads, shared_bytes}, p, t, meeting);
    }
  }
}

}  // namespace smalti::detail::cuda
