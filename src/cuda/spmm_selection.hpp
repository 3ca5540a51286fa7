// Chooses how a sparse product is dealt to threads. A pure function of the problem and the device's limits.
#pragma once

#include "backend/problems.hpp"
#include "cuda/limits.hpp"

namespace smalti::detail::cuda {

inline constexpr int spmm_warps = 8;
inline constexpr int spmm_threads = spmm_warps * warp_size;
/// A warp counts the entries of its rows in 32 bits. Where the matrix has more, a warp has a single row.
inline constexpr Index most_entries_for_warp = 0xffffffff;

/// A group of 2^(lane_bits + split_bits) threads takes a row: 2^lane_bits across the columns of y, times
/// 2^split_bits across the row's entries.
struct SpmmTiling {
  bool chunked;  ///< A pack is 16 aligned bytes of a row of x or y; otherwise it is one element.
  int packs;     ///< For each thread: 1 or 2 if chunked, and otherwise 1 or 4.
  int lane_bits;
  int split_bits;
  int row_bits;   ///< A warp has 2^row_bits rows, which its groups take in turn.
  int tile_bits;  ///< 2^tile_bits tiles of columns run side by side, and share the matrix in cache.
  int window;     ///< The entries that a warp holds at once.
  unsigned longest_for_group;  ///< A longer row would hold up its warp, so the whole warp takes it.
  /// Rows at least this long are cut where the entry's number is a multiple of it, and each piece goes to
  /// a helper warp.
  unsigned segment;
  Index helpers;  ///< 0 if no row can be that long.
};

/// The columns of y that a group covers at a time.
constexpr Index tile_columns(const SpmmTiling& t, ScalarType type) {
  return (t.chunked ? 16 / size_of(type) : 1) * t.packs << t.lane_bits;
}

/// The kernel finds a row of x with one multiplication of 32-bit numbers.
bool suits_spmm_kernel(const SpmmProblem& problem);
/// Whether row-major copies of x and y would pay. Scattered entries read a sector for each element of a
/// column-major x, and copies that stay in the L2 cache cost little.
bool repays_row_major(const SpmmProblem& problem);
SpmmTiling select_spmm(const SpmmProblem& problem, const DeviceLimits& limits);

}  // namespace smalti::detail::cuda
