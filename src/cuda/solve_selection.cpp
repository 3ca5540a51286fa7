#include "cuda/solve_selection.hpp"

#include <bit>
#include <cstdint>
#include <limits>

namespace smalti::detail::cuda {

unsigned window_size(ScalarType type, const SlicedShape& shape, const DeviceLimits& limits) {
  const Index room = (limits.shared_bytes_per_block - relay_bytes) / size_of(type) - window_extra_places;
  return static_cast<unsigned>(smaller(std::bit_ceil(static_cast<std::uint64_t>(shape.rows)),
                                       std::bit_floor(static_cast<std::uint64_t>(room))));
}

// A level costs a round trip through the L2 cache, and more if its rows are long. The bytes add to that, and
// the first entries cost the most, since polls for few unknowns crowd at few lines of the cache.
double microseconds_on_grid(ScalarType type, const SlicedShape& shape, Index columns) {
  const auto entries = static_cast<double>(shape.entries);
  const double latency = 0.42 * static_cast<double>(shape.levels) + 9e-4 * shape.path_entries;
  const double matrix =
      8e-7 * entries * static_cast<double>(4 + size_of(type)) + 5e-6 * smaller(entries, 2e6);
  if (columns == 1) return 3 + latency + matrix;
  const auto lumps = static_cast<double>(divide_up(columns * size_of(type), lump_bytes));
  return 3 + 1.6 * latency + lumps * (matrix + 6e-5 * static_cast<double>(shape.rows));
}

// A level costs only a barrier, but the one block also has to stream the whole matrix.
double microseconds_in_block(ScalarType type, const SlicedShape& shape, Index columns,
                             const DeviceLimits& limits) {
  const Index window = window_size(type, shape, limits);
  if (shape.batches == 0 || shape.widest > window) return std::numeric_limits<double>::infinity();
  const auto levels = static_cast<double>(shape.levels);
  const double one = larger(0.125 * levels, 0.04 * levels + 0.065 * static_cast<double>(shape.batches)) +
                     (shape.reach > window ? 0.3 * levels : 0);
  return 2.5 + one * static_cast<double>(divide_up(columns, limits.multiprocessors));
}

SolveRoute route_solve(const SolveProblem& p, const DeviceLimits& limits) {
  const double block = microseconds_in_block(p.type, p.plain.shape, p.x.cols, limits);
  const double grid = microseconds_on_grid(p.type, p.plain.shape, p.x.cols);
  // A merged system is made only where it pays for one right-hand side.
  if (p.merged.shape.rows > 0 &&
      (p.x.cols == 1 || microseconds_on_grid(p.type, p.merged.shape, p.x.cols) < smaller(block, grid)))
    return SolveRoute::merged;
  return block < grid ? SolveRoute::block : SolveRoute::grid;
}

}  // namespace smalti::detail::cuda
