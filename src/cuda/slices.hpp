// Lays a triangle out for the GPU, and chooses its kernel. A pure function of the pattern and the limits.
#pragma once

#include <vector>

#include "backend/triangular_plan.hpp"
#include "cuda/limits.hpp"

namespace smalti::detail::cuda {

/// Entries that a lane holds at once. More would need fewer shuffles, and more registers and polls.
inline constexpr int slice_batch = 4;
/// The warps of the one-block kernel, and the shared memory of the barriers between their levels.
inline constexpr int relay_warps = 16;
inline constexpr int relay_bytes = 2 * relay_warps * 8;
/// Shared memory beyond that kernel's window of unknowns.
inline constexpr int window_extra_places = 1 + relay_warps * warp_size;

/// A column that fills a slice up, and that is never read.
inline constexpr unsigned no_column = ~0U;
/// In the one-block kernel, marks an unknown that has left shared memory and is read from x.
inline constexpr unsigned far_column = 1U << 31U;
inline constexpr Index most_rows = far_column - 1;

/// One warp's rows, all of one level, with 2^lane_bits lanes to a row. Unknowns have positions in the order
/// of the slices. Step d of lane l is entry `offset + d * (rows << lane_bits) + l`.
struct alignas(16) Slice {
  Index offset;
  unsigned first;  ///< The position of the first row.
  unsigned depth;  ///< Steps.
  unsigned rows;
  unsigned lane_bits;
  /// For the grid: the position of an unknown a few levels back, or no_column. For one block: the level.
  unsigned gate;
};

struct SliceLayout {
  /// The latest unknowns that the one-block kernel keeps in shared memory: a power of two. 0 for the grid.
  unsigned window = 0;
  std::vector<Slice> slices;
  std::vector<unsigned> unknowns;  ///< By position.
  /// By entry: a position for the grid; for one block, a place in the window or far_column + an unknown.
  std::vector<unsigned> columns;
  std::vector<Index> sources;  ///< By entry: the place in the caller's values, or -1.
  std::vector<Index> diagonal_offsets, diagonal_sources;  ///< By position.
};

/// Throws InvalidArgument past `most_rows`.
SliceLayout lay_out_slices(const TrianglePattern& pattern, Index scalar_bytes, const DeviceLimits& limits);

}  // namespace smalti::detail::cuda
