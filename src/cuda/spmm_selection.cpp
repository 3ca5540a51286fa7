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
void choose_columns(SpmmTiling& t, const SpmmProblem& p, Index mean_length, Index resident_warps) {
  const Index size = size_of(p.type);
  const Index cols = p.y.cols;
  t.chunked = has_aligned_rows(p.x, size) && has_aligned_rows(p.y, size);
  if (t.chunked) {
    const Index chunks = cols * size / 16;
    const bool many_rows = p.a.rows > 2 * resident_warps;
    t.packs = chunks > (mean_length > 16 ? 8 : 4) ? 2 : 1;
    if (chunks > 16 && many_rows) t.packs = 4;
    // A narrower tile keeps more rows of a large x in the caches.
    const bool narrows = p.a.cols > 16 * resident_warps && mean_length <= 48;
    t.lane_bits = smaller(narrows ? 3 : warp_bits, ceil_log2(divide_up(chunks, t.packs)));
  } else if (magnitude(p.x.col_stride) < magnitude(p.x.row_stride)) {
    t.packs = cols > 8 ? 4 : 1;
    t.lane_bits = smaller(warp_bits, ceil_log2(divide_up(cols, t.packs)));
  } else {
    t.packs = cols == 1 ? 1 : 4;
    if (cols > 4 && size < 16 && p.a.entries > 8 * resident_warps) t.packs = 8;
    t.tile_bits = smaller(mean_length > 6 ? 2 : 4, floor_log2(divide_up(cols, t.packs)));
  }
}

/// A warp takes as many rows as fit its window, unless that would leave the device short of warps.
void choose_rows(SpmmTiling& t, const SpmmProblem& p, Index mean_length, Index resident_warps) {
  const Index window_bytes = t.lane_bits > 1 || p.y.cols == 1 ? 5400 : 8400;
  const Index most_entries = window_bytes / (size_of(p.type) + 4);
  const int for_window = floor_log2(most_entries / mean_length);
  const int one_turn = warp_bits - t.lane_bits;
  // Wide rows of x stay in the L1 cache only if neighbouring warps read them at about the same time.
  const int for_cache = t.chunked && t.packs == 4 && mean_length > 8 ? one_turn : warp_bits;

  // Narrow products are quickest in one wave of warps, and wider ones, whose warps take longer, in two or
  // four.
  const Index warps = resident_warps * 5 / 8 << std::clamp(t.lane_bits / 2, 0, 2);
  const Index row_tiles = p.a.rows * divide_up(p.y.cols, tile_columns(t, p.type));
  const int most_split = larger(smaller(2, ceil_log2(mean_length) - 1), floor_log2(mean_length / 4));
  const int for_occupancy = larger(ceil_log2(divide_up(row_tiles, warps)), one_turn - most_split);

  t.row_bits = p.a.entries >= most_entries_for_warp ? 0 : std::min({for_window, for_cache, for_occupancy});
  t.split_bits = larger(0, one_turn - t.row_bits);
  // A small product has shared memory to spare for rows that are longer than the mean.
  const Index expected = mean_length << t.row_bits;
  const Index wanted = t.row_bits == for_occupancy ? larger<Index>(256, 3 * expected / 2)
                                                   : larger<Index>(128, expected + expected / 16);
  t.window = static_cast<int>(round_up(smaller(wanted, most_entries), warp_size));
}

}  // namespace

bool suits_spmm_kernel(const SpmmProblem& p) {
  return !p.a.transposed && p.a.cols < INT_MAX && magnitude(p.x.row_stride) <= INT_MAX / size_of(p.type);
}

bool repays_row_major(const SpmmProblem& p) {
  const bool col_major = magnitude(p.x.row_stride) < magnitude(p.x.col_stride);
  const bool in_cache = larger(p.x.rows, p.y.rows) <= (64 << 20) / size_of(p.type) / p.y.cols;
  return col_major && !p.a.transposed && p.y.cols >= 16 && p.a.entries > 7 * p.a.rows && in_cache &&
         p.a.entries > 2'500'000 / p.y.cols;
}

SpmmTiling select_spmm(const SpmmProblem& p, const DeviceLimits& limits) {
  const Index mean_length = divide_up(p.a.entries, p.a.rows);
  const Index resident_warps = Index{limits.multiprocessors} * limits.threads_per_multiprocessor / warp_size;
  SpmmTiling t{};
  choose_columns(t, p, mean_length, resident_warps);
  choose_rows(t, p, mean_length, resident_warps);

  // More helpers finish long rows sooner, but each takes a warp's place even where there are none.
  // A plan knows whether there are.
  const Index sum_bytes = round_up(p.y.cols, tile_columns(t, p.type)) * larger<Index>(size_of(p.type), 4);
  const bool unsplit = t.lane_bits == warp_bits;  // a helper then takes its entries one after another
  const bool keen = p.y.cols == 1 || unsplit || p.longest_row < p.a.entries;
  const Index most_helpers =
      larger<Index>(1, smaller(resident_warps / (keen ? 2 : 4), most_workspace_bytes / sum_bytes));
  // Ordinary rows stay whole, unless they are too few to fill the device and each takes many turns.
  const Index for_occupancy =
      (p.a.entries * divide_up(p.y.cols, tile_columns(t, p.type)) / resident_warps) * 2;
  const Index ordinary = (unsplit ? 5 : 14) * mean_length / 4;
  const Index least_segment = std::clamp<Index>(
      smaller(ordinary, larger<Index>(for_occupancy, Index{48} << t.split_bits)), unsplit ? 32 : 64, 1024);
  const Index segment = std::clamp(divide_up(p.a.entries, most_helpers), least_segment, longest_segment);
  const bool whole_warp = t.lane_bits + t.split_bits == warp_bits;
  t.segment = static_cast<unsigned>(segment);
  t.longest_for_group = static_cast<unsigned>(
      smaller(segment - 1, whole_warp ? segment : larger(Index{16} << t.split_bits, 2 * mean_length)));
  t.helpers = p.longest_row < segment ? 0 : divide_up(p.a.entries, segment);
  return t;
}

}  // namespace smalti::detail::cuda
