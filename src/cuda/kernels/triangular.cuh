// Sparse substitution. A warp owns a slice of rows, loads their entries ahead of time, and then needs only
// the unknowns. The time is the number of levels times the time to hand an unknown on, and the two kernels
// differ in how they do that: a wide triangle takes the whole grid and the L2 cache, and a narrow one takes
// a single block and its shared memory, which is several times quicker.
#pragma once

#include <cuda/atomic>
#include <type_traits>

#include "backend/pivot.hpp"
#include "cuda/kernels/relay.cuh"
#include "cuda/kernels/warp.cuh"
#include "cuda/slices.hpp"

namespace smalti::detail::cuda {

inline constexpr unsigned long long no_singular_row = ~0ULL;
inline constexpr int grid_threads = 256;

/// A SliceLayout on the device, with its values.
template <class T>
struct Triangle {
  const Slice* slices;
  unsigned slice_count;
  unsigned levels;
  const unsigned* unknowns;
  const unsigned* columns;
  T* values;  // negated
  T* reciprocals;
  T* diagonal;
  unsigned long long* singular_row;
};

/// Whether the values are unfit to solve with. One thread then tells the host.
__device__ inline bool report_singular(unsigned long long row, Index* fault) {
  if (row == no_singular_row) return false;
  if (blockIdx.x == 0 && threadIdx.x == 0 && *fault == 0) *fault = static_cast<Index>(row) + 1;
  return true;
}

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

/// One lane's share of a slice.
template <class T>
class SliceLane {
 public:
  __device__ static unsigned unknown_of(const Triangle<T>& a, const Slice& slice) {
    const unsigned row = lane_id() >> slice.lane_bits;
    return row < slice.rows ? a.unknowns[slice.first + row] : 0;
  }

  /// Starts every load that does not depend on another row's result.
  __device__ SliceLane(const Triangle<T>& a, const Slice& slice, unsigned unknown, const Dense& b,
                       const Dense& x)
      : a_(a),
        slice_(slice),
        result_(static_cast<T*>(const_cast<void*>(x.data)) + unknown * x.row_stride),
        position_(slice.first + (lane_id() >> slice.lane_bits)) {
    load(0);
    if (owns_row()) {
      reciprocal_ = a.reciprocals[position_];
      sum_ = value_at<T>(b, unknown);
    }
  }

  /// `fetch(columns, unknowns)` fills in the unknowns of a batch, and zeros for no_column. `keep(position,
  /// value)` hands a result on to other rows. The whole warp calls this.
  template <class Fetch, class Keep>
  __device__ void solve(const Fetch& fetch, const Keep& keep) {
    for (unsigned step = 0;;) {
      T unknowns[slice_batch];
      fetch(columns_, unknowns);
      add(unknowns);
      if ((step += slice_batch) >= slice_.depth) break;
      load(step);
    }
    combine(slice_.lane_bits);
    if (owns_row()) {
      const T value = divide(sum_, reciprocal_, a_.diagonal + position_);
      keep(position_, value);
      *result_ = value;
    }
  }

  /// Whether the warp has nothing but one batch of unknowns in the window, and needs no division.
  __device__ bool is_plain() const {
    bool plain = slice_.depth <= slice_batch && !(owns_row() && equals(reciprocal_, 0));
#pragma unroll
    for (const unsigned column : columns_) plain = plain && (column < far_column || column == no_column);
    return __all_sync(all_lanes, plain);
  }

  /// The same arithmetic for a plain slice. Between `begin()` and `end()`, which is the critical path, it
  /// has no branch and computes no address: a lane with nothing to read or write uses the spare places.
  template <unsigned LaneBits, class Begin, class End>
  __device__ void solve_plain(const Window<T>& window, const Begin& begin, const End& end) {
    const T* sources[slice_batch];
#pragma unroll
    for (int e = 0; e < slice_batch; ++e)
      sources[e] = window.pinned(columns_[e] == no_column ? window.zero() : columns_[e]);
    const bool owner = owns_row();
    T* const target = window.pinned(owner ? window.place_of(position_) : window.spare());
    begin();
    T unknowns[slice_batch];
#pragma unroll
    for (int e = 0; e < slice_batch; ++e) unknowns[e] = *sources[e];
    add(unknowns);
    combine(LaneBits);
    const T value = sum_ * reciprocal_;
    *target = value;
    if (owner) *result_ = value;
    end();
  }

 private:
  __device__ bool owns_row() const {
    return (lane_id() & ((1 << slice_.lane_bits) - 1)) == 0 && position_ - slice_.first < slice_.rows;
  }

  __device__ void add(const T (&unknowns)[slice_batch]) {
    static_assert(slice_batch == 4, "two chains of two keep the latency short");
    sum_ = multiply_add(values_[2], unknowns[2], multiply_add(values_[0], unknowns[0], sum_)) +
           multiply_add(values_[3], unknowns[3], values_[1] * unknowns[1]);
  }

  __device__ void combine(unsigned lane_bits) {
#pragma unroll
    for (unsigned bit = 0; bit < warp_bits; ++bit) {
      if (bit >= lane_bits) break;
      sum_ = sum_ + exchange(sum_, 1 << bit);
    }
  }

  __device__ void load(unsigned step) {
    const unsigned width = slice_.rows << slice_.lane_bits;
    const Index first = slice_.offset + Index{step} * width + lane_id();
#pragma unroll
    for (unsigned e = 0; e < slice_batch; ++e) {
      const bool present = lane_id() < width && step + e < slice_.depth;
      columns_[e] = present ? a_.columns[first + e * width] : no_column;
      values_[e] = present ? a_.values[first + e * width] : T{};
    }
  }

  const Triangle<T>& a_;
  Slice slice_;
  T* result_;
  unsigned position_;
  unsigned columns_[slice_batch];
  T values_[slice_batch];
  T reciprocal_ = {};
  T sum_ = {};
};

/// Unknowns in global memory, where each real number is its own ready flag: all ones until it is known.
template <class T>
class Mailbox {
  using Real = RealOf<T>;
  using Word = std::conditional_t<sizeof(Real) == 4, unsigned, unsigned long long>;
  static constexpr int parts = sizeof(T) / sizeof(Real);
  static constexpr Word pending = ~Word{0};

 public:
  __device__ explicit Mailbox(void* words) : words_(static_cast<Word*>(words)) {}

  /// A result with the pending pattern is a NaN, and goes out as another NaN.
  __device__ void post(unsigned position, T value) const {
    Word words[parts];
    memcpy(words, &value, sizeof value);
#pragma unroll
    for (int i = 0; i < parts; ++i) {
      word(position, i).store(smaller<Word>(words[i], pending - 1), ::cuda::memory_order_relaxed);
    }
  }

  __device__ bool has(unsigned position) const { return peek(position, 0) != pending; }

  /// Polls until every lane of the warp has all of its unknowns.
  __device__ void await(const unsigned (&positions)[slice_batch], T (&values)[slice_batch]) const {
    Word words[slice_batch * parts];
#pragma unroll
    for (int i = 0; i < slice_batch * parts; ++i) words[i] = positions[i / parts] == no_column ? 0 : pending;
    bool waiting = true;
    while (waiting) {
#pragma unroll
      for (int i = 0; i < slice_batch * parts; ++i) {
        if (words[i] == pending) words[i] = peek(positions[i / parts], i % parts);
      }
      waiting = false;
#pragma unroll
      for (const Word got : words) waiting = waiting || got == pending;
      waiting = __any_sync(all_lanes, waiting);
    }
    memcpy(values, words, sizeof words);
  }

 private:
  __device__ auto word(unsigned position, int part) const {
    __builtin_assume(__isGlobal(words_));
    return ::cuda::atomic_ref<Word, ::cuda::thread_scope_device>(words_[Index{position} * parts + part]);
  }
  __device__ Word peek(unsigned position, int part) const {
    return word(position, part).load(::cuda::memory_order_relaxed);
  }
  Word* words_;
};

/// Blocks take their slices by ticket, so whatever a block waits for belongs to one that is already running:
/// the solve finishes however little of the device it gets. `ticket` and `mail` start as all ones.
template <class T>
__global__ __launch_bounds__(grid_threads) void solve_on_grid(const __grid_constant__ Triangle<T> a,
                                                              const Dense b, const Dense x, unsigned* ticket,
                                                              void* mail, Index* fault) {
  __shared__ unsigned first_slice;
  const unsigned long long singular_row = *a.singular_row;
  if (threadIdx.x == 0) first_slice = (atomicAdd(ticket, 1) + 1) * (blockDim.x / warp_size);
  __syncthreads();
  if (report_singular(singular_row, fault)) return;

  const unsigned s = first_slice + threadIdx.x / warp_size;
  const Slice slice = s < a.slice_count ? a.slices[s] : Slice{};
  SliceLane<T> lane(a, slice, SliceLane<T>::unknown_of(a, slice), b, x);
  const Mailbox<T> mailbox(mail);
  if (threadIdx.x == 0 && slice.gate != no_column) {
    while (!mailbox.has(slice.gate)) {
    }
  }
  __syncthreads();
  lane.solve([&](const auto& columns, auto& unknowns) { mailbox.await(columns, unknowns); },
             [&](unsigned position, T value) { mailbox.post(position, value); });
}

/// Warps take the slices in turn, and there is a barrier before each level. A warp waits only at the barrier
/// of its next slice. It signs off at those in between without waiting, and loads that slice meanwhile.
template <class T>
__global__ __launch_bounds__(relay_warps* warp_size,
                             1) void solve_in_block(const __grid_constant__ Triangle<T> a, const Dense b,
                                                    const Dense x, unsigned window_size, Index* fault) {
  extern __shared__ __align__(16) char shared[];
  __shared__ Relay relay;
  const Window<T> window{reinterpret_cast<T*>(shared), window_size};
  if (report_singular(*a.singular_row, fault)) return;
  if (threadIdx.x == 0) window.places[window.zero()] = {};
  relay.start();
  __syncthreads();

  const auto slice_at = [&](unsigned s) { return s < a.slice_count ? a.slices[s] : Slice{}; };
  unsigned s = __shfl_sync(all_lanes, threadIdx.x / warp_size, 0);  // tells the compiler that the warp agrees
  Slice slice = slice_at(s);
  Slice next = slice_at(s + relay_warps);
  unsigned unknown = SliceLane<T>::unknown_of(a, slice);
  relay.sign_off(0, s < a.slice_count ? slice.gate : a.levels);
  for (; s < a.slice_count; s += relay_warps) {
    SliceLane<T> lane(a, slice, unknown, b, x);
    unknown = SliceLane<T>::unknown_of(a, next);
    const Slice after_next = slice_at(s + 2 * relay_warps);

    const unsigned next_level = s + relay_warps < a.slice_count ? next.gate : a.levels;
    const auto begin = [&] { relay.await(slice.gate); };
    const auto end = [&] { relay.sign_off(slice.gate + 1, next_level); };
    const auto fetch = [&](const auto& columns, auto& unknowns) {
#pragma unroll
      for (int e = 0; e < slice_batch; ++e) {
        unknowns[e] = columns[e] < far_column ? window.places[columns[e]] : T{};
        if (columns[e] >= far_column && columns[e] != no_column)
          unknowns[e] = value_at<T>(x, columns[e] - far_column);
      }
    };
    switch (lane.is_plain() ? slice.lane_bits : warp_bits + 1) {
      case 0: lane.template solve_plain<0>(window, begin, end); break;
      case 1: lane.template solve_plain<1>(window, begin, end); break;
      case 2: lane.template solve_plain<2>(window, begin, end); break;
      case 3: lane.template solve_plain<3>(window, begin, end); break;
      case 4: lane.template solve_plain<4>(window, begin, end); break;
      case 5: lane.template solve_plain<5>(window, begin, end); break;
      default:
        begin();
        lane.solve(fetch,
                   [&](unsigned position, T value) { window.places[window.place_of(position)] = value; });
        end();
    }

    slice = next;
    next = after_next;
  }
  __syncthreads();  // no warp leaves while its arrivals may still be awaited
}

}  // namespace smalti::detail::cuda
