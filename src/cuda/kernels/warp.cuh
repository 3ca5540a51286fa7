// What lanes and warps use to hand values to each other.
#pragma once

#include "backend/arithmetic.hpp"
#include "cuda/limits.hpp"

namespace smalti::detail::cuda {

inline constexpr unsigned all_lanes = ~0U;

__device__ inline int lane_id() { return static_cast<int>(threadIdx.x % warp_size); }

/// Within the block. The shuffle tells the compiler that the lanes agree, which spares branches on it.
__device__ inline unsigned warp_id() { return __shfl_sync(all_lanes, threadIdx.x / warp_size, 0); }

/// Waits until the work before this kernel in its stream has finished. Every kernel that
/// `Stream::launch_chained` launches calls this before it depends on that work.
__device__ inline void await_earlier_work() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Lets a chained kernel start now, and not only as this one's last blocks end.
__device__ inline void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// The value of the lane whose number differs from this one's in the given bits.
template <class T>
__device__ T exchange(T value, int bits) {
  if constexpr (is_complex<T>) {
    return {exchange(value.real, bits), exchange(value.imag, bits)};
  } else {
    return __shfl_xor_sync(all_lanes, value, bits);
  }
}

template <class T>
__device__ T* from_lane(T* pointer, int lane) {
  return reinterpret_cast<T*>(__shfl_sync(all_lanes, reinterpret_cast<Index>(pointer), lane));
}

/// The same address in shared memory, which the compiler would otherwise work out from a slow special
/// register at each use. All lanes call this together.
template <class T>
__device__ T* pinned_shared(T* shared) {
  return static_cast<T*>(__cvta_shared_to_generic(
      __reduce_or_sync(all_lanes, static_cast<unsigned>(__cvta_generic_to_shared(shared)))));
}

/// Reads past the L1 cache, which does not see what other blocks write.
template <class T>
__device__ T load_fresh(const T* address) {
  if constexpr (is_complex<T>) {
    return {load_fresh(&address->real), load_fresh(&address->imag)};
  } else {
    return __ldcg(address);
  }
}

/// A number for the block, in the order in which the blocks start. One that waits only for lower numbers
/// waits only for running blocks, so it finishes however little of the device the kernel gets. The whole
/// block calls this. The counter starts and ends at zero.
__device__ inline unsigned take_ticket(unsigned* counter) {
  __shared__ unsigned ticket;
  if (threadIdx.x == 0) ticket = atomicInc(counter, gridDim.x - 1);
  __syncthreads();
  return ticket;
}

/// True in the last of `count` warps to call this, which then sees what the others wrote before.
/// The counter starts and ends at zero.
__device__ inline bool last_warp_to_arrive(unsigned* counter, unsigned count) {
  __threadfence();
  __syncwarp();
  const bool last = __any_sync(all_lanes, lane_id() == 0 && atomicInc(counter, count - 1) == count - 1);
  if (last) __threadfence();
  return last;
}

}  // namespace smalti::detail::cuda
