// A warp's rows times one column, where their lengths differ widely. To take the long ones in turn would wait
// for memory twice for each. Here the lanes form the products evenly, whatever their rows, and leave them in
// shared memory to be added up.
#pragma once

#include "backend/problems.hpp"
#include "cuda/kernels/warp.cuh"

namespace smalti::detail::cuda {

/// Of `count` entries from `first` on, which are at most `Batch` for each lane.
template <class T, int Batch>
__device__ void form_products(const SpmmProblem& p, Index first, unsigned count, SumOf<T>* products) {
  using S = SumOf<T>;
  const T* x = static_cast<const T*>(p.x.data) - p.a.base * p.x.row_stride;
  const auto entry = [&](int i) { return first + smaller<unsigned>(lane_id() + i * warp_size, count - 1); };
  int columns[Batch];
  T values[Batch];
#pragma unroll
  for (int i = 0; i < Batch; ++i) {
    columns[i] = static_cast<const int*>(p.a.columns.data)[entry(i) << (p.a.columns.wide ? 1 : 0)];
    values[i] = static_cast<const T*>(p.a.values)[entry(i)];
  }
  S held[Batch];
#pragma unroll
  for (int i = 0; i < Batch; ++i) {  // v conj(x) is conj(conj(v) x)
    held[i] = conjugate_if(p.x.conjugate != p.a.conjugate, S(values[i])) *
              S(x[Index{columns[i]} * static_cast<int>(p.x.row_stride)]);
  }
  __syncwarp();
#pragma unroll
  for (int i = 0; i < Batch; ++i) {
    if (lane_id() + i * warp_size < count) products[lane_id() + i * warp_size] = held[i];
  }
  __syncwarp();
}

/// Each lane gives the entries of its row, counted from `origin`, and gets their sum. The rows follow each
/// other, and one that is `left_out` is not added up. The whole warp calls this.
template <class T, int Batch>
__device__ SumOf<T> sum_uneven_rows(const SpmmProblem& p, Index origin, unsigned begin, unsigned end,
                                    bool left_out, SumOf<T>* products, unsigned capacity) {
  constexpr unsigned longest_for_lane = 24;
  constexpr unsigned none = ~0U;
  SumOf<T> sum{};
  for (;;) {
    const bool waiting = !left_out && begin < end;
    const unsigned first = __reduce_min_sync(all_lanes, waiting ? begin : none);
    if (first == none) return sum;
    const unsigned reach = __reduce_max_sync(all_lanes, waiting ? end : 0);
    const unsigned count = smaller(reach - first, smaller<unsigned>(capacity, Batch * warp_size));
    form_products<T, Batch>(p, origin + first, count, products);

    const unsigned from = begin - first;
    const unsigned length = waiting && from < count ? smaller(end - begin, count - from) : 0;
    begin += length;
    if (length <= longest_for_lane) {
#pragma unroll 4
      for (unsigned e = 0; e < length; ++e) sum = sum + products[from + e];
    }
    for (unsigned rows = __ballot_sync(all_lanes, length > longest_for_lane); rows != 0; rows &= rows - 1) {
      const int owner = __ffs(static_cast<int>(rows)) - 1;
      const unsigned until = __shfl_sync(all_lanes, from + length, owner);
      SumOf<T> part{};
#pragma unroll 1
      for (unsigned e = __shfl_sync(all_lanes, from, owner) + lane_id(); e < until; e += warp_size)
        part = part + products[e];
      for (int bit = 1; bit < warp_size; bit *= 2) part = part + exchange(part, bit);
      if (lane_id() == owner) sum = sum + part;
    }
  }
}

}  // namespace smalti::detail::cuda
