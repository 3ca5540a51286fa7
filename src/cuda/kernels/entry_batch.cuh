// A warp's view of up to 32 consecutive entries of a stack, one for each lane. It ends with a run if it can,
// since each part of a run costs an addition to c.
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

template <class T>
class EntryBatch {
 public:
  struct alignas(16) Operands {
    const T* a;
    const T* b;
  };

  /// Takes entries from `first` on, and none from `end` on. Unless `carry` is null, a run that began before
  /// `first` goes there and not to c.
  __device__ EntryBatch(const StackProblem& p, const Stack& stack, Index first, Index end, T* carry,
                        Operands* shared)
      : operands_(shared) {
    const auto most = static_cast<int>(smaller<Index>(warp_size, end - first));
    const int lane = lane_id();
    const Index own = first + smaller(lane, most - 1);
    const StackProduct e = product_at(stack, own);
    const bool goes_on = own + 1 < end && e.shares_block(product_at(stack, own + 1));
    const bool inherits = carry != nullptr && e.shares_block(product_at(stack, first - 1));
    ends_ = __ballot_sync(all_lanes, lane < most && !goes_on);
    count_ = ends_ == 0 ? most : warp_size - __clz(static_cast<int>(ends_));
    valid_ = __all_sync(all_lanes, is_valid(p, e)) != 0;
    if (!valid_) *p.stray = 1;
    m_ = static_cast<int>(e.m);
    n_ = static_cast<int>(e.n);
    k_ = static_cast<int>(e.k);
    c_ = inherits && (ends_ & ((1U << lane) - 1)) == 0 ? carry : item_data<T>(p.c, 0) + e.c;
    __syncwarp();
    shared[lane] = {item_data<T>(p.a, 0) + e.a, item_data<T>(p.b, 0) + e.b};
    __syncwarp();
  }

  __device__ int count() const { return count_; }
  __device__ bool valid() const { return valid_; }
  __device__ bool ends_a_run() const { return ends_ != 0; }
  /// Past the last entry that shares this one's block.
  __device__ int run_end(int entry) const {
    return ends_ == 0 ? count_ : entry + __ffs(static_cast<int>(ends_ >> entry));
  }

  // All lanes call the rest together.
  __device__ Operands operands(int entry) const { return operands_[entry]; }
  __device__ int m(int entry) const { return __shfl_sync(all_lanes, m_, entry); }
  __device__ int n(int entry) const { return __shfl_sync(all_lanes, n_, entry); }
  __device__ int k(int entry) const { return __shfl_sync(all_lanes, k_, entry); }
  /// Where the entry's sum goes.
  __device__ T* c(int entry) const { return from_lane(c_, entry); }

 private:
  const Operands* operands_;
  int count_;
  unsigned ends_;  // a bit for the last entry of each run
  bool valid_;
  int m_, n_, k_;  // of the lane's own entry
  T* c_;
};

}  // namespace smalti::detail::cuda
