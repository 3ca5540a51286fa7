// Sparse substitution on the whole device. A warp owns a slice of rows, loads their entries ahead of time,
// and then polls for the unknowns. The time is the number of levels times a round trip through the L2 cache.
#pragma once

#include <type_traits>

#include "cuda/kernels/relaxed.cuh"
#include "cuda/kernels/slice_lane.cuh"

namespace smalti::detail::cuda {

inline constexpr int grid_warps = 8;
inline constexpr int grid_threads = grid_warps * warp_size;

/// Unknowns in global memory, where each real number is its own ready flag: all ones until it is known.
template <class T, int Width>
class Mailbox {
  using Word = std::conditional_t<sizeof(RealOf<T>) == 4, unsigned, unsigned long long>;
  static constexpr int words = Width * sizeof(T) / sizeof(Word);
  static constexpr int at_once = smaller<int>(words, 16 / sizeof(Word));
  static constexpr Word pending = ~Word{0};

 public:
  using Unknown = Lump<T, Width>;
  __device__ explicit Mailbox(Unknown* places) : words_(reinterpret_cast<Word*>(places)) {}

  /// A result with the pending pattern is a NaN, and goes out as another NaN.
  __device__ void post(unsigned position, const Unknown& value) const {
    Word own[words];
    memcpy(own, &value, sizeof value);
#pragma unroll
    for (int i = 0; i < words; ++i) own[i] = smaller<Word>(own[i], pending - 1);
#pragma unroll
    for (int i = 0; i < words; i += at_once)
      store_relaxed<at_once>(words_ + Index{position} * words + i, own + i);
  }

  __device__ bool has(unsigned position) const {
    Word first = 0;
    load_relaxed<1>(words_ + Index{position} * words, &first);
    return first != pending;
  }

  /// Polls until every lane of the warp has the unknowns of `steps` steps.
  template <int Batch>
  __device__ void await(const unsigned (&positions)[Batch], unsigned steps, Unknown (&values)[Batch]) const {
    Word own[Batch][words];
    const auto each_load = [&](const auto& visit) {
#pragma unroll
      for (int e = 0; e < Batch; ++e) {
        if (e % slice_batch == 0 && e > 0 && e >= steps) break;
#pragma unroll
        for (int i = 0; i < words; i += at_once) {
          bool missing = false;
#pragma unroll
          for (int w = 0; w < at_once; ++w) missing = missing || own[e][i + w] == pending;
          visit(e, i, missing);
        }
      }
    };
#pragma unroll
    for (int i = 0; i < Batch * words; ++i)
      own[i / words][i % words] = positions[i / words] == no_column ? 0 : pending;
    for (bool waiting = true; waiting; waiting = __any_sync(all_lanes, waiting)) {
      each_load([&](int e, int i, bool missing) {
        if (missing) load_relaxed<at_once>(words_ + Index{positions[e]} * words + i, own[e] + i);
      });
      waiting = false;
      each_load([&](int, int, bool missing) { waiting = waiting || missing; });
    }
    memcpy(values, own, sizeof own);
  }

 private:
  Word* words_;
};

__global__ void clear_mailbox(uint4* mail, Index count) {
  await_earlier_work();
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
  const unsigned s = ticket / lumps * grid_warps + threadIdx.x / warp_size;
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
