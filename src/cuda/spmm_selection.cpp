#include "cuda/spmm_selection.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace smalti::detail::cuda {
namespace {

constexpr Index most_workspace_bytes = 64 << 20;
constexpr Index longest_segment = (1 << 30) - 1024;  // the kernel counts up to two of them in an int

int ceil_log2(Index n) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(larger<Index>(n, 1) - 1)));
}

bool has_aligned_rows(const Dense& a, Index size) {
  return a.col_stride == 1 && reinterpret_cast<std::uintptr_t>(a.data) % 16 == 0 &&
         a.row_stride * size % 16 == 0 && a.cols * size % 16 == 0;
}

}  // namespace

SpmmTiling select_spmm(const SpmmProblem& p, const DeviceLimits& limits) {
  const Index size = size_of(p.type);
  const Index cols = p.y.cols;
  const Index mean_length = divide_up(p.a.entries, p.a.rows);
  const Index resident = Index{limits.multiprocessors} * limits.threads_per_multiprocessor;

  SpmmTiling t{};
  t.chunked = has_aligned_rows(p.x, size) && has_aligned_rows(p.y, size);
  if (t.chunked) {
    const Index chunks = cols * size / 16;
    t.packs = chunks > 1 ? 2 : 1;
    t.lane_bits = smaller(4, ceil_log2(divide_up(chunks, t.packs)));
  } else {
    const bool row_major = magnitude(p.x.col_stride) < magnitude(p.x.row_stride);
    t.packs = cols > (row_major ? 16 : 1) ? 4 : 1;
    t.lane_bits = row_major ? smaller(warp_bits, ceil_log2(divide_up(cols, t.packs))) : 0;
  }

  // Narrow groups split a row to read its entries in whole sectors; any group does so to fill the device.
  const Index threads = p.a.rows * divide_up(cols, tile_columns(t, p.type)) << t.lane_bits;
  const int for_coalescing =
      smaller(t.lane_bits < 2 ? 3 - t.lane_bits : 0, ceil_log2(divide_up(mean_length, 8)));
  const int for_occupancy = smaller(ceil_log2(divide_up(resident / 2, threads)),
                                    larger(3 - t.lane_bits, ceil_log2(divide_up(mean_length, 8))));
  t.split_bits = smaller(warp_bits - t.lane_bits, larger(0, larger(for_coalescing, for_occupancy)));

  // A warp may take about as long over one row as the whole product would take if it were balanced.
  const Index least_segment = Index{64} << (warp_bits - t.lane_bits) / 2;
  const Index most_helpers =
      larger<Index>(1, smaller(resident / warp_size / 2, most_workspace_bytes / (cols * size)));
  const Index past_most_rows = smaller<Index>(4 * mean_length, 8 * least_segment);
  t.segment = std::clamp(divide_up(p.a.entries, most_helpers), larger(least_segment, past_most_rows),
                         longest_segment);
  const bool whole_warp = t.lane_bits + t.split_bits == warp_bits;
  t.longest_for_group =
      smaller(t.segment - 1, whole_warp ? t.segment : larger(Index{16} << t.split_bits, 2 * mean_length));
  t.helpers = p.a.entries < t.segment ? 0 : divide_up(p.a.entries, t.segment);
  return t;
}

}  // namespace smalti::detail::cuda
