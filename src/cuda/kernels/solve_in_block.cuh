// Sparse substitution of a narrow triangle in one block, which hands unknowns on through shared memory. The
// time is the number of levels times a barrier.
#pragma once

#include "cuda/kernels/relay.cuh"
#include "cuda/kernels/slice_lane.cuh"

namespace smalti::detail::cuda {

/// The latest unknowns in shared memory, followed by a zero and by a spare place for each thread.
template <class T>
struct Window {
  T* places;
  unsigned size;

  __device__ unsigned place_of(unsigned position) const { return position & (size - 1); }
  __device__ unsigned zero() const { return size; }
  __device__ unsigned spare() const { return size + 1 + threadIdx.x; }

  /// An address that is computed here. The compiler would put that off until its use, past the barrier,
  /// but for the shuffle from a lane to itself.
  __device__ T* pinned(unsigned place) const {
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(places + place));
    return static_cast<T*>(__cvta_shared_to_generic(__shfl_sync(all_lanes, address, lane_id())));
  }
};

/// A block takes one right-hand side. Its warps take the slices in turn, and there is a barrier before each
/// level. A warp waits only at the barrier of its next slice. It signs off at those in between without
/// waiting, and loads that slice meanwhile.
template <class T>
__global__ __launch_bounds__(relay_warps* warp_size,
                             1) void solve_in_block(const __grid_constant__ SolveProblem p,
                                                    unsigned window_size, Index* fault) {
  using Lane = SliceLane<T, 1, slice_batch>;
  extern __shared__ __align__(16) char shared[];
  __shared__ Relay relay;
  const SlicedTriangle& a = p.plain;
  const Window<T> window{reinterpret_cast<T*>(shared), window_size};
  if (threadIdx.x == 0) window.places[window.zero()] = {};
  relay.start();
  __syncthreads();

  const auto slice_at = [&](unsigned s) {
    return s < a.slice_count ? a.slices[s] : Slice{.level = static_cast<unsigned>(a.shape.levels)};
  };
  unsigned s = warp_id();
  Slice slice = slice_at(s);
  Slice next = slice_at(s + relay_warps);
  unsigned row = Lane::row_of(a, slice);
  await_earlier_work();
  const SolveStatus status = *p.status;
  if (blockIdx.x == 0 && threadIdx.x == 0) status.report(fault);
  if (status.singular_row != no_row) return;

  const auto column = [](const Dense& side) {
    return Piece<T>{item_data<T>(side, 0) + blockIdx.x * side.col_stride, side.rows, 1, side.row_stride, 0};
  };
  const Piece<T> b = column(p.b);
  const Piece<T> x = column(p.x);
  relay.sign_off(0, slice.level);
  for (; s < a.slice_count; s += relay_warps) {
    Lane lane(a, slice, row, b, p.b.conjugate, x);
    row = Lane::row_of(a, next);
    const Slice after_next = slice_at(s + 2 * relay_warps);

    const auto begin = [&] { relay.await(slice.level); };
    const auto end = [&] { relay.sign_off(slice.level + 1, next.level); };
    const auto is_near = [&](unsigned position) { return slice.level_end - position <= window.size; };
    const auto fetch = [&](const auto& positions, unsigned /*steps*/, auto& unknowns) {
#pragma unroll
      for (int e = 0; e < slice_batch; ++e) {
        unknowns[e] = {
            window.places[positions[e] == no_column ? window.zero() : window.place_of(positions[e])]};
        if (positions[e] != no_column && !is_near(positions[e])) unknowns[e] = {x(a.rows[positions[e]], 0)};
      }
    };
    switch (lane.is_short(is_near) && status.divides == 0 ? slice.lane_bits : warp_bits + 1) {
      case 0: lane.template solve_short<0>(window, begin, end); break;
      case 1: lane.template solve_short<1>(window, begin, end); break;
      case 2: lane.template solve_short<2>(window, begin, end); break;
      case 3: lane.template solve_short<3>(window, begin, end); break;
      case 4: lane.template solve_short<4>(window, begin, end); break;
      case 5: lane.template solve_short<5>(window, begin, end); break;
      default:
        begin();
        lane.solve(status.divides != 0, fetch, [&](unsigned position, const Lump<T, 1>& value) {
          window.places[window.place_of(position)] = value.values[0];
        });
        end();
    }

    slice = next;
    next = after_next;
  }
  __syncthreads();  // no warp leaves while its arrivals may still be awaited
}

}  // namespace smalti::detail::cuda
