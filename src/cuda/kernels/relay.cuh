// The barriers between the levels of a one-block triangular solve.
#pragma once

#include "cuda/kernels/warp.cuh"
#include "cuda/solve_selection.hpp"

namespace smalti::detail::cuda {

/// A level opens once every thread has signed off up to it. A warp's next slice is at most `relay_warps`
/// levels past its last, so a ring of twice as many barriers is never overrun. Lives in shared memory.
class Relay {
 public:
  /// The whole block calls this, and then meets before any other call.
  __device__ void start() {
    if (threadIdx.x < ring)
      asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(barrier(threadIdx.x)),
                   "n"(relay_warps * warp_size)
                   : "memory");
  }

  /// The thread has no more to write before `last` opens. It has signed off for the levels before `first`.
  __device__ void sign_off(unsigned first, unsigned last) {
#pragma unroll 1
    for (unsigned level = first; level <= last; ++level)
      asm volatile("{.reg .b64 state; mbarrier.arrive.shared.b64 state, [%0];}" ::"r"(barrier(level))
                   : "memory");
  }

  __device__ void await(unsigned level) {
#if __CUDA_ARCH__ >= 900
#define SMALTI_MBARRIER_WAIT "mbarrier.try_wait"
#else
#define SMALTI_MBARRIER_WAIT "mbarrier.test_wait"
#endif
    asm volatile("{.reg .pred open; again: " SMALTI_MBARRIER_WAIT
                 ".parity.shared.b64 open, [%0], %1; @!open bra.uni again;}" ::"r"(barrier(level)),
                 "r"(level / ring % 2)
                 : "memory");
#undef SMALTI_MBARRIER_WAIT
  }

 private:
  static constexpr unsigned ring = 2 * relay_warps;
  __device__ unsigned barrier(unsigned level) {
    return static_cast<unsigned>(__cvta_generic_to_shared(&barriers_[level % ring]));
  }
  unsigned long long barriers_[ring];
};
static_assert(sizeof(Relay) == relay_bytes);

}  // namespace smalti::detail::cuda
