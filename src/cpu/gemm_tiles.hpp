// Register tiles of GEMM, for the instruction set chosen at run time.
#pragma once

#include <array>
#include <utility>

#include "backend/arithmetic.hpp"

namespace smalti::detail::cpu {

/// Where the items of an operand are: at `table[i]`, or without a table at `first + i * stride`.
template <class S>
struct ItemSource {
  S* first;
  Index stride = 0;
  S* const* table = nullptr;

  S* operator[](Index i) const { return table != nullptr ? table[i] : first + i * stride; }
};

/// c = alpha a b + beta c for items `first` to `last - 1`, where alpha is not 0 and there is at least one.
/// `S` is a computing type, so never half.
template <class S>
struct GemmItems {
  ItemSource<S> a, b, c;
  Index first, last;
  S alpha, beta;
};

/// What the items of one call share. The rows of a and c are contiguous, and m, n and k are at least 1.
struct GemmLayout {
  Index m, n, k;
  Index lda, b_row_stride, b_col_stride, ldc;
  bool conjugate_a, conjugate_b;

  bool operator==(const GemmLayout&) const = default;
};

/// Up to this inner size, c is most of the traffic, so the tiles follow its memory. Otherwise they go across
/// it, which keeps a strip of a in the L1 cache.
inline constexpr Index longest_short_sum = 16;

/// A rectangle of c that is covered by tiles of one size. Rows count real numbers, so complex ones twice.
struct TileRegion {
  Index first_row, row_tiles, height;
  Index first_col, col_tiles, width;
  Index last_vector;  ///< Where a tile's last vector starts. It may overlap the one before.
  Index masked_rows;  ///< The lanes in use, for a matrix shorter than one vector.
};

/// What beta leaves of c.
enum class Keep { nothing, all, scaled };

/// What every tile of a call needs, with strides in bytes.
template <class S>
struct TileSteps {
  Index k, a_bytes, b_row_bytes, b_col_bytes, c_bytes;
  S alpha, beta;
  Keep keep;
  bool conjugate_a, conjugate_b;
};

/// A loop over `count` tiles, and the bytes that each operand moves on after a turn.
struct TileLoop {
  Index count, a_bytes, b_bytes, c_bytes;
};
/// Innermost first: two over an item's tiles, and one through the items.
using TileLoops = std::array<TileLoop, 3>;

/// The operands of one product of a sum.
template <class S>
struct Term {
  const S* a;
  const S* b;
};

/// Products that add into one block. As the tiles pass over each, they fetch the operands of the term `ahead`
/// of it, by so many bytes for each k.
template <class S>
struct TermRun {
  const Term<S>* terms;
  Index count, ahead;
  Index a_fetch, b_fetch;
};

/// The kernels that cover one layout.
template <class S>
struct GemmTiling {
  using Real = RealOf<S>;
  using Kernel = void (*)(const TileSteps<S>&, const TileRegion&, const TileLoops&, const Real*, const S*,
                          Real*);
  /// The run's tiles so far say where the fetches go on.
  using SumKernel = void (*)(const TileSteps<S>&, const TileRegion&, const TermRun<S>&, Index& tiles, S* c);

  GemmLayout layout;
  int count = 0;
  std::array<TileRegion, 6> regions;
  std::array<Kernel, 6> kernels;
  std::array<SumKernel, 6> sum_kernels;

  TileSteps<S> steps_for(S alpha, S beta) const {
    constexpr Index size = sizeof(S);
    const GemmLayout& l = layout;
    const Keep keep = equals(beta, 0) ? Keep::nothing : equals(beta, 1) ? Keep::all : Keep::scaled;
    return {l.k,  l.lda * size, l.b_row_stride * size, l.b_col_stride * size, l.ldc * size, alpha,
            beta, keep,         l.conjugate_a,         l.conjugate_b};
  }

  /// c += alpha times the sum of the terms' products.
  void run(const TileSteps<S>& steps, const TermRun<S>& terms, S* c) const {
    Index tiles = 0;
    for (int r = 0; r < count; ++r) sum_kernels[r](steps, regions[r], terms, tiles, c);
  }

  void run(const GemmItems<S>& items) const {
    constexpr Index size = sizeof(S);
    const GemmLayout& l = layout;
    const TileSteps<S> steps = steps_for(items.alpha, items.beta);
    const bool strided = items.a.table == nullptr && items.b.table == nullptr && items.c.table == nullptr;
    const bool goes_down = l.k <= longest_short_sum && l.m * l.k * size <= 24 << 10;
    for (int r = 0; r < count; ++r) {
      const TileRegion& region = regions[r];
      const Index down = region.height * Index{sizeof(Real)};
      TileLoops loops;
      loops[goes_down ? 1 : 0] = {region.col_tiles, 0, region.width * steps.b_col_bytes,
                                  region.width * steps.c_bytes};
      loops[goes_down ? 0 : 1] = {region.row_tiles, down, 0, down};
      loops[2] = {strided ? items.last - items.first : 1, items.a.stride * size, items.b.stride * size,
                  items.c.stride * size};
      const TileLoop through_items = loops[2];
      for (int outer = 2; outer > 0; --outer) {  // a turn undoes the loop within it
        const TileLoop& inner = loops[outer - 1];
        loops[outer].a_bytes -= inner.count * inner.a_bytes;
        loops[outer].b_bytes -= inner.count * inner.b_bytes;
        loops[outer].c_bytes -= inner.count * inner.c_bytes;
      }
      const Index at_once = loops[2].count;
      // The innermost loop is the quickest.
      if (region.row_tiles * region.col_tiles == 1) loops = {{through_items, {1, 0, 0, 0}, {1, 0, 0, 0}}};
      for (Index item = items.first; item < items.last; item += at_once) {
        kernels[r](steps, region, loops, reinterpret_cast<const Real*>(items.a[item]) + region.first_row,
                   items.b[item] + region.first_col * l.b_col_stride,
                   reinterpret_cast<Real*>(items.c[item] + region.first_col * l.ldc) + region.first_row);
      }
    }
  }
};

template <class S>
GemmTiling<S> tile_gemm(const GemmLayout& layout);

}  // namespace smalti::detail::cpu
