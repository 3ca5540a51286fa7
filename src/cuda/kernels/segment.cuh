// A warp's view of the consecutive entries of a stack that its team multiplies, and how their sums reach c.
//
// Sums are added by atomics. For a fixed order, a run that crosses into the next segment is handed on by a
// flag. A segment takes the run that it inherits last, so it seldom waits, and blocks take their tasks by
// ticket, so what it waits for has started.
#pragma once

#include "cuda/kernels/stack_form.hpp"
#include "cuda/kernels/tiles.cuh"
#include "cuda/kernels/warp.cuh"

namespace smalti::detail::cuda {

template <class T>
__device__ void add_atomically(T* place, T value) {
  if constexpr (is_complex<T>) {
    add_atomically(&place->real, value.real);
    add_atomically(&place->imag, value.imag);
  } else {
    __builtin_assume(__isGlobal(place));
    atomicAdd(place, value);
  }
}

/// The block's place in its launch. Every thread calls this.
__device__ inline unsigned block_number(const StackData& data, unsigned* shared) {
  if (data.counters == nullptr) return blockIdx.x;
  if (threadIdx.x == 0) *shared = atomicInc(data.counters, gridDim.x - 1);
  __syncthreads();
  const unsigned ticket = *shared;
  __syncthreads();
  return ticket;
}

template <class T>
class Segment {
 public:
  struct alignas(16) Operands {
    const T* a;
    const T* b;
  };

  /// `flag` is this warp's, and that of the same warp of the segment before lies `flags_apart` earlier.
  __device__ Segment(const StackData& data, const Stack& stack, Index number, Index flag, Index flags_apart,
                     Operands* shared)
      : operands_(shared), ordered_(data.counters != nullptr) {
    const StackProblem& p = data.problem;
    const Index first = number * data.segment;
    count_ = static_cast<int>(smaller<Index>(data.segment, stack.count - first));
    const int lane = lane_id();
    const Index own = first + smaller(lane, count_ - 1);
    const StackProduct e = product_at(stack, own);
    const bool goes_on = own + 1 < stack.count && e.shares_block(product_at(stack, own + 1));
    const bool inherits =
        data.counters != nullptr && first > 0 && e.shares_block(product_at(stack, larger<Index>(own - 1, 0)));
    ends_ = __ballot_sync(all_lanes, lane >= count_ - 1 || !goes_on);
    valid_ = __all_sync(all_lanes, is_valid(p, e)) != 0;
    if (!valid_) *p.stray = 1;
    if (data.counters != nullptr) {
      unsigned* const flags = data.counters + 1 + flag;
      if (__shfl_sync(all_lanes, inherits, 0) != 0) {
        awaited_ = flags - flags_apart;
        inherited_ = run_end(0);
      }
      if (__shfl_sync(all_lanes, goes_on, count_ - 1) != 0) passed_ = flags;
    }
    m_ = static_cast<int>(e.m);
    n_ = static_cast<int>(e.n);
    k_ = static_cast<int>(e.k);
    c_ = e.c;
    shared[lane] = {item_data<T>(p.a, 0) + e.a, item_data<T>(p.b, 0) + e.b};
    __syncwarp();
  }

  __device__ int count() const { return count_; }
  __device__ bool valid() const { return valid_; }
  /// The entry that is taken at a turn.
  __device__ int at(int turn) const { return inherited_ + turn - (inherited_ + turn >= count_ ? count_ : 0); }
  /// Past the last entry that shares this one's block.
  __device__ int run_end(int entry) const { return entry + __ffs(static_cast<int>(ends_ >> entry)); }

  // All lanes call the rest together.
  __device__ Operands operands(int entry) const { return operands_[entry]; }
  __device__ int m(int entry) const { return __shfl_sync(all_lanes, m_, entry); }
  __device__ int n(int entry) const { return __shfl_sync(all_lanes, n_, entry); }
  __device__ int k(int entry) const { return __shfl_sync(all_lanes, k_, entry); }
  __device__ Index c(int entry) const { return __shfl_sync(all_lanes, c_, entry); }

  /// c += alpha tile, for the run that ends before `end`.
  template <class Tile>
  __device__ void add(Tile& tile, T alpha, const Piece<T>& c, int end) const {
    const auto rows = static_cast<int>(c.rows);
    const auto cols = static_cast<int>(c.cols);
    in_turn(end, [&] {
      if (sizeof(RealOf<T>) == 4 && ordered_) {  // atomics would flush subnormal floats
        const auto old = [&](int i, int j) { return load_fresh(&c(i, j)); };
        return finish(tile, rows, cols, true, alpha, true, number<T>(1), old, c);
      }
      tile.for_each([&](int i, int j, const T& sum) {
        if (i < rows && j < cols) add_atomically(&c(i, j), alpha * sum);
      });
    });
  }

  /// Stands in for `add` where the run has nothing for this warp.
  __device__ void skip(int end) const {
    in_turn(end, [] {});
  }
  __device__ void skip_all() const {
    if (inherited_ != count_) skip(count_);
    if (inherited_ != 0) skip(inherited_);
  }

 private:
  /// Cheaper than `__threadfence`, which also orders fences among themselves.
  __device__ static void fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }

  template <class Update>
  __device__ void in_turn(int end, const Update& update) const {
    if (end == inherited_) {
      if (lane_id() == 0) {
        while (*awaited_ == 0) continue;
        *awaited_ = 0;
        fence();
      }
      __syncwarp();
    }
    update();
    if (end == count_ && passed_ != nullptr) {
      fence();
      __syncwarp();
      if (lane_id() == 0) *passed_ = 1;
    }
  }

  const Operands* operands_;
  int count_;
  int inherited_ = 0;  // the entries of a run that began earlier, if the order is fixed
  unsigned ends_;      // a bit for the last entry of each run
  bool valid_;
  bool ordered_;
  volatile unsigned* awaited_ = nullptr;
  volatile unsigned* passed_ = nullptr;
  int m_, n_, k_;  // of the lane's own entry
  Index c_;
};

}  // namespace smalti::detail::cuda
