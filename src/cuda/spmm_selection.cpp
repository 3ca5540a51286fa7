#include "cuda/spmm_selection.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstdint>

namespace smalti::detail::cuda {
namespace {

constexpr Index most_workspace_bytes = 64 << 20;
constexpr Index longest_segment = 1 << 30;

int ceil_log2(Index n) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(larger<Index>(n, 1) - 1)));
}
int floor_log2(Index n) { return ceil_log2(larger<Index>(n, 1) + 1) - 1; }

bool has_aligned_rows(const Dense& a, Index size) {
  return a.col_stride == 1 && reinterpret_cast<std::uintptr_t>(a.data) % 16 == 0 &&
         a.row_stride * size % 16 == 0 && a.cols * size % 16 == 0;
}

/// A thread with more columns spends fewer instructions on each, but a group's loads should fill cache lines.
void choose_columns(SpmmTiling& t, const SpmmProblem& p, Index mean_length) {
  const Index size = size_of(p.type);
  const Index cols = p.y.cols;
  t.chunked = has_aligned_rows(p.x, size) && has_aligned_rows(p.y, size);
  if (t.chunked) {
    const Index chunks = cols * size / 16;
    t.packs = chunks > 16 ? 4 : (chunks > (mean_length > 16 ? 8 : 4) ? 2 : 1);
    t.lane_bits = smaller(mean_length > 48 ? 4 : 3, ceil_log2(divide_up(chunks, t.packs)));
  } else if (magnitude(p.x.col_stride) < magnitude(p.x.row_stride)) {
    t.packs = cols > 8 ? 4 : 1;
    t.lane_bits = smaller(warp_bits, ceil_log2(divide_up(cols, t.packs)));
  } else {
    t.packs = cols == 1 ? 1 : (cols <= 4 || size == 16 ? 4 : 8);
    t.tile_bits = smaller(mean_length > 6 ? 2 : 4, floor_log2(divide_up(cols, t.packs)));
  }
}

/// A warp takes as many rows as fit its window, unless that would leave the device short of warps.
void choose_rows(SpmmTiling& t, const SpmmProblem& p, Index mean_length, Index resident_warps) {
  const Index window_bytes = t.lane_bits > 1 || p.y.cols == 1 ? 5400 : 8400;
  const Index most_entries = window_bytes / (size_of(p.type) + 4);
  const int one_turn = warp_bits - t.lane_bits;
  // Wide rows of x stay in the L1 cache only if neighbouring warps read them at about the same time.
  const int for_cache = t.chunked && t.packs == 4 && mean_length > 8 ? one_turn : warp_bits;
  const Index row_tiles = p.a.rows * divide_up(p.y.cols, tile_columns(t, p.type));
  const int for_turns = floor_log2(row_tiles / (resident_warps * (t.packs > 2 ? 3 : 1)));
  const int for_splits =
      larger(floor_log2(row_tiles / (resident_warps / 4)), one_turn - ceil_log2(divide_up(mean_length, 2)));
  const int for_occupancy = for_turns > one_turn ? for_turns : smaller(one_turn, for_splits);
  t.row_bits = larger(0, std::min({floor_log2(most_entries / mean_length), for_cache, for_occupancy}));
  if (p.a.entries >= most_entries_for_warp) t.row_bits = 0;
  t.split_bits = larger(0, one_turn - t.row_bits);
  const Index expected = mean_length << t.row_bits;
  t.window = static_cast<int>(
      round_up(std::clamp<Index>(expected + (for_turns > one_turn + 2 ? 0 : expected / 2), 128, most_entries),
               warp_size));
}

}  // namespace

bool suits_spmm_kernel(const SpmmProblem& p) {
  return !p.a.transposed && p.a.cols < INT_MAX && magnitude(p.x.row_stride) <= INT_MAX / size_of(p.type);
}

SpmmTiling select_spmm(const SpmmProblem& p, const DeviceLimits& limits) {
  const Index mean_length = divide_up(p.a.entries, p.a.rows);
  const Index resident_warps = Index{limits.multiprocessors} * limits.threads_per_multiprocessor / warp_size;
  SpmmTiling t{};
  choose_columns(t, p, mean_length);
  choose_rows(t, p, mean_length, resident_warps);

  // A warp may take about as long over one row as the whole product would take if it were balanced.
  const Index sum_bytes = round_up(p.y.cols, tile_columns(t, p.type)) * larger<Index>(size_of(p.type), 4);
  const Index most_helpers = larger<Index>(1, smaller(resident_warps / 2, most_workspace_bytes / sum_bytes));
  const Index least_segment = std::clamp<Index>(6 * mean_length, 64, 1024);
  const Index segment = std::clamp(divide_up(p.a.entries, most_helpers), least_segment, longest_segment);
  const bool whole_warp = t.lane_bits + t.split_bits == warp_bits;
  t.segment = static_cast<unsigned>(segment);
  t.longest_for_group = static_cast<unsigned>(
      smaller(segment - 1, whole_warp ? segment : larger(Index{16} << t.split_bits, 2 * mean_length)));
  t.helpers = p.longest_row < segment ? 0 : divide_up(p.a.entries, segment);
  return t;
}

}  // namespace smalti::detail::cuda
