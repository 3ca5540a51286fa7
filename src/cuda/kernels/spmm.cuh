// CSR times dense, with no set-up. A warp owns up to 32 rows, and copies their entries to shared memory in
// one sweep, so that all that remains to wait for is x. A row goes to one of three owners by its length: a
// group of lanes, the whole warp, or helper warps that find long rows by searching the offsets. Partial sums
// always meet in a fixed order. Narrow products are bound by reading the matrix, and wide ones by how often
// the caches can supply a row of x.
#pragma once

#include "cuda/kernels/row_sum.cuh"

namespace smalti::detail::cuda {

/// Where pieces of long rows meet, and which part of the product a launch has.
struct Meeting {
  void* partial_sums;  // for each tile of columns, helper, pack and lane
  unsigned* arrivals;  // for each tile of columns and helper
  unsigned helper_blocks;
  Index first_tile;
  Index first_row;
};

__device__ inline Index row_start(const Csr& a, Index row) { return integer_at(a.offsets, row) - a.base; }

/// The row that holds an entry. The whole warp searches, which cuts the range 32-fold with each load.
__device__ inline Index row_holding(const Csr& a, Index entry) {
  Index first = 0;
  for (Index span = a.rows; span > 1;) {
    span = divide_up(span, warp_size);
    const Index row = first + lane_id() * span;
    first += (__popc(__ballot_sync(all_lanes, row < a.rows && row_start(a, row) <= entry)) - 1) * span;
  }
  return first;
}

/// `tile` counts within the launch.
template <class Sum>
__device__ void help(const SpmmProblem& p, const SpmmTiling& t, const Meeting& meeting, unsigned helper,
                     unsigned tile) {
  if (helper >= t.helpers) return;
  const Index cut = Index{helper} * t.segment;
  const Index row = row_holding(p.a, cut);
  const Index begin = row_start(p.a, row);
  const Index end = row_start(p.a, row + 1);
  if (end - begin < t.segment) return;

  const bool leads = cut - begin < t.segment;
  const Index from = leads ? begin : cut;
  const Index until = smaller(end, cut + t.segment);
  const auto length = static_cast<unsigned>(until - from);
  typename Sum::Window window(p.a, t.window, from, length);
  Sum sum(p, t.lane_bits, warp_bits - t.lane_bits, meeting.first_tile + tile);
  sum.add(window, 0, length);
  if (!leads || until < end) {
    const Index first = tile * t.helpers + quotient(begin + t.segment - 1, t.segment);
    const Index last = tile * t.helpers + quotient(end - 1, t.segment);
    sum.publish(meeting.partial_sums, tile * t.helpers + helper);
    if (!last_warp_to_arrive(meeting.arrivals + first, static_cast<unsigned>(last - first + 1))) return;
    sum.collect(meeting.partial_sums, first, last);
  }
  sum.store(row);
}

template <class Sum>
__device__ void multiply_rows(const SpmmProblem& p, const SpmmTiling& t, Index first_row, Index tile,
                              bool adds) {
  const auto rows = static_cast<int>(smaller<Index>(p.a.rows - first_row, 1 << t.row_bits));
  if (rows <= 0) return;
  // Lane r holds the extent of row r. The lanes past the last row hold an empty one at its end.
  const auto start = [&](int row) { return adds ? row_start(p.a, first_row + smaller(row, rows)) : 0; };
  const Index origin = start(0);
  const auto begin = static_cast<unsigned>(smaller(start(lane_id()) - origin, most_entries_for_warp));
  const auto end = static_cast<unsigned>(smaller(start(lane_id() + 1) - origin, most_entries_for_warp));
  typename Sum::Window window(p.a, t.window, origin, __shfl_sync(all_lanes, end, warp_size - 1));
  const unsigned longer = __ballot_sync(all_lanes, end - begin > t.longest_for_group);
  unsigned for_warp = longer & __ballot_sync(all_lanes, end - begin < t.segment);
  if (Sum::columns == 1 && p.y.cols == 1 && for_warp != 0) {
    const bool for_helpers = end - begin >= t.segment;
    Sum sum(p, 0, 0, tile);
    sum.add_uneven(window, origin, begin, end, for_helpers);
    if (lane_id() < rows && !for_helpers) sum.store(first_row + lane_id());
    return;
  }

  const int group_bits = t.lane_bits + t.split_bits;
#pragma unroll 1
  for (int first = 0; first < rows || for_warp != 0; first += warp_size >> group_bits) {
    const bool by_groups = first < rows;
    const int row = by_groups ? first + (lane_id() >> group_bits) : __ffs(static_cast<int>(for_warp)) - 1;
    const bool taken = !by_groups || (row < rows && (longer >> row & 1U) == 0);
    if (!by_groups) for_warp &= for_warp - 1;
    const unsigned from = __shfl_sync(all_lanes, begin, row);
    const unsigned until = __shfl_sync(all_lanes, end, row);
    Sum sum(p, t.lane_bits, by_groups ? t.split_bits : warp_bits - t.lane_bits, tile);
    sum.add(window, from, taken ? until : from);
    if (taken) sum.store(first_row + row);
  }
}

template <class Sum, int Resident>
__global__ __launch_bounds__(spmm_threads, Resident) void multiply(const __grid_constant__ SpmmProblem p,
                                                                   const __grid_constant__ SpmmTiling t,
                                                                   const __grid_constant__ Meeting meeting) {
  await_earlier_work();
  const unsigned block = blockIdx.x >> t.tile_bits;
  const unsigned tile = blockIdx.y << t.tile_bits | (blockIdx.x & ((1U << t.tile_bits) - 1));
  if ((meeting.first_tile + tile) * Sum::columns << t.lane_bits >= p.y.cols) return;
  const unsigned warp = warp_id();
  const bool adds = !p.alpha.in_memory || !equals(factor_value<typename Sum::Scalar>(p.alpha, 0), 0);
  if (block >= meeting.helper_blocks) {
    const Index number = Index{block - meeting.helper_blocks} * spmm_warps + warp;
    multiply_rows<Sum>(p, t, meeting.first_row + (number << t.row_bits), meeting.first_tile + tile, adds);
  } else if (adds) {
    help<Sum>(p, t, meeting, block * spmm_warps + warp, tile);
  }
}

}  // namespace smalti::detail::cuda
