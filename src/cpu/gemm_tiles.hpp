// Register tiles of GEMM, for the instruction set chosen at run time.
#pragma once

#include <array>

#include "backend/arithmetic.hpp"

namespace smalti::detail::cpu {

/// One product c = alpha a b + beta c, where alpha is not 0. `S` is a computing type, so never half.
template <class S>
struct GemmItem {
  const S* a;
  const S* b;
  S* c;
  S alpha;
  S beta;
};

/// What the items of one call share. The rows of a and c are contiguous, and m, n and k are at least 1.
struct GemmLayout {
  Index m, n, k;
  Index lda, b_row_stride, b_col_stride, ldc;
  bool conjugate_a, conjugate_b;
};

/// A rectangle of c that is covered by tiles of one size. Rows count real numbers, so complex ones twice.
struct TileRegion {
  Index first_row, row_tiles;
  Index first_col, col_tiles;
  Index last_vector;  ///< Where a tile's last vector starts. It may overlap the one before.
  Index masked_rows;  ///< The lanes in use, for a matrix shorter than one vector.
};

/// The kernels that cover one layout.
template <class S>
struct GemmTiling {
  using Kernel = void (*)(const GemmLayout&, const TileRegion&, const GemmItem<S>*, Index count);

  GemmLayout layout;
  int count = 0;
  std::array<TileRegion, 6> regions;
  std::array<Kernel, 6> kernels;

  void run(const GemmItem<S>* items, Index item_count) const {
    for (int i = 0; i < count; ++i) kernels[i](layout, regions[i], items, item_count);
  }
};

template <class S>
GemmTiling<S> tile_gemm(const GemmLayout& layout);

}  // namespace smalti::detail::cpu
