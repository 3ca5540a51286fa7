// Sparse substitution on the whole device. A warp owns a slice of rows, loads their entries ahead of time,
// and then polls for the unknowns. The time is the number of levels times a round trip through the L2 cache.
#pragma once

#include "cuda/kernels/mailbox.cuh"

namespace smalti::detail::cuda {

inline constexpr int grid_warps = 8;
inline constexpr int grid_threads = grid_warps * warp_size;

__global__ void clear_mailbox(uint4* mail, Index count) {
  await_earlier_work();
  let_next_kernel_start();
  for (Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += Index{gridDim.x} * blockDim.x)
    mail[i] = {~0U, ~0U, ~0U, ~0U};
}

/// Follows `clear_mailbox`, and starts once all work before that has finished. Each lump of `Width`
/// right-hand sides has blocks and `mail_rows` places of its own.
template <class T, int Width, int Batch, int Resident>
__global__ __launch_bounds__(grid_threads,
                             Resident) void solve_on_grid(const __grid_constant__ SolveProblem p,
                                                          unsigned* counter, void* mail, Index mail_rows,
                                                          Index* fault) {
  const SolveStatus status{load_fresh(&p.status->singular_row), load_fresh(&p.status->divides),
                           load_fresh(&p.status->grown)};
  const unsigned ticket = take_ticket(counter);
  const SlicedTriangle& a = p.merged.slice_count > 0 && status.allows_merging() ? p.merged : p.plain;
  const unsigned lumps = Width == 1 ? 1 : static_cast<unsigned>(divide_up(p.x.cols, Width));
  const unsigned lump = ticket % lumps;
  const unsigned s = ticket / lumps * grid_warps + warp_id();
  if (ticket == 0 && threadIdx.x == 0) status.report(fault);

  const Slice slice =
      s < a.slice_count && status.singular_row == no_row ? a.slices[s] : Slice{.gate = no_column};
  const auto columns = [&](const Dense& side) {
    return Piece<T>{item_data<T>(side, 0) + Index{lump} * Width * side.col_stride, side.rows,
                    side.cols - lump * Width, side.row_stride, side.col_stride};
  };
  using Lane = SliceLane<T, Width, Batch>;
  Lane lane(a, slice, Lane::row_of(a, slice), columns(p.b), p.b.conjugate, columns(p.x));
  await_earlier_work();

  const Mailbox<T, Width> mailbox(static_cast<Lump<T, Width>*>(mail) + lump * mail_rows);
  if (threadIdx.x == 0 && slice.gate != no_column) {
    while (!mailbox.has(slice.gate)) {
    }
  }
  __syncthreads();
  lane.solve(
      status.divides != 0,
      [&](const auto& positions, unsigned steps, auto& unknowns) {
        mailbox.await(positions, steps, unknowns);
      },
      [&](unsigned position, const auto& value) { mailbox.post(position, value); });
}

}  // namespace smalti::detail::cuda
