// Which kernel takes a triangular solve. These are pure functions of the problem and the device's limits.
#pragma once

#include "backend/sliced_triangle.hpp"
#include "cuda/limits.hpp"

namespace smalti::detail::cuda {

static_assert(slice_lanes == warp_size);

/// The warps of the one-block kernel, and the shared memory of the barriers between their levels.
inline constexpr int relay_warps = 16;
inline constexpr int relay_bytes = 2 * relay_warps * 8;
/// Shared memory beyond that kernel's window of unknowns.
inline constexpr int window_extra_places = 1 + relay_warps * warp_size;
/// With several right-hand sides, the grid's lanes take a sector's worth of them at once.
inline constexpr int lump_bytes = 32;

/// The latest unknowns that the one-block kernel keeps in shared memory: a power of two.
unsigned window_size(ScalarType type, const SlicedShape& shape, const DeviceLimits& limits);

// Models of the time of a solve, fitted on an H100. Only their ratios matter.
double microseconds_on_grid(ScalarType type, const SlicedShape& shape, Index columns);
/// Infinite where that kernel cannot serve.
double microseconds_in_block(ScalarType type, const SlicedShape& shape, Index columns,
                             const DeviceLimits& limits);

enum class SolveRoute {
  block,   ///< One for each right-hand side, on the plain system.
  grid,    ///< On the plain system.
  merged,  ///< The grid, on whichever system the values allow.
};
SolveRoute route_solve(const SolveProblem& problem, const DeviceLimits& limits);

}  // namespace smalti::detail::cuda
