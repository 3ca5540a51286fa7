// The little that a GPU's compiler must supply for teams. All else about them is written once.
#pragma once

#include <smalti/detail/macros.hpp>

#if defined(__CUDA_ARCH__)
#define SMALTI_DEVICE_CODE 1
#define SMALTI_NO_UNROLL _Pragma("unroll 1")

namespace smalti::detail::hardware {

/// Threads that can hand each other values with no memory: a warp. A device without any says 1.
inline constexpr int group_width = 32;

/// `count` lanes of a group from `first` on, all of which take part in each call.
struct Lanes {
  int first;
  int count;

  SMALTI_FUNCTION unsigned mask() const { return ~0U >> (group_width - count) << first; }
  SMALTI_FUNCTION unsigned word_of(int lane, unsigned word) const {
    return __shfl_sync(mask(), word, first + lane);
  }
  SMALTI_FUNCTION void barrier() const { __syncwarp(mask()); }
};

SMALTI_FUNCTION inline void team_barrier() { __syncthreads(); }

}  // namespace smalti::detail::hardware

#else
#define SMALTI_DEVICE_CODE 0
#endif
