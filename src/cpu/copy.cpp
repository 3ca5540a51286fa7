// Transposed copies on the CPU. A thread takes a range of tiles, each of which stays in the L1 cache.
#include "backend/dispatch.hpp"
#include "cpu/operations.hpp"
#include "cpu/packing.hpp"
#include "cpu/runs.hpp"

namespace smalti::detail::cpu {

bool is_plain_transposition(const CopyProblem& p) {
  return is_transposition(p) && !p.from.conjugate && p.to_type != ScalarType::f16;
}

void copy_transposed(Threads& threads, const CopyProblem& p) {
  const auto copy_tiles = [&]<class T>(T, Share share) {
    for (Index t = share.begin(p.tiles.count), end = share.end(p.tiles.count); t < end; ++t) {
      const auto [item, row, col] = tile_of(p.tiles, p.to, t);
      if (!admits(p.mask, item)) continue;
      const Piece<T> to = piece_of<T>(p.to, item).block(row, col, p.tiles.side, p.tiles.side);
      transpose(sizeof(T), to.rows, to.cols, &piece_of<T>(p.from, item)(row, col), p.from.row_stride, to.data,
                to.col_stride);
    }
  };
  threads.run(threads.worth(cycles_to_pass(p.to, p.to_type, 4)), [&](Share share) {
    with_blas_type(p.to_type, [&](auto scalar) { copy_tiles(scalar, share); });
  });
}

}  // namespace smalti::detail::cpu
