// What kernel selection may know of a device. It needs no CUDA header, so selection is tested without one.
#pragma once

namespace smalti::detail::cuda {

inline constexpr int warp_bits = 5;
inline constexpr int warp_size = 1 << warp_bits;

struct DeviceLimits {
  int architecture;  ///< 90 for sm_90.
  int multiprocessors;
  int threads_per_multiprocessor;
  int shared_bytes_per_block;  ///< The opt-in limit.
  int shared_bytes_per_multiprocessor;
  bool fast_doubles;  ///< Its tensor cores multiply doubles as fast as its other units do floats.
};

}  // namespace smalti::detail::cuda
