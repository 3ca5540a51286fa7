// Which kernel takes a dense product. These are pure functions of the problem and the device's limits.
#pragma once

#include "backend/problems.hpp"
#include "cuda/limits.hpp"

namespace smalti::detail::cuda {

/// Whether cuBLAS can take the problem within the contract, and is the faster.
bool suits_vendor(const GemmProblem& problem);

/// The tensor cores serve unless an atom would be mostly filling. Floats go through them as doubles, which
/// pays where feeding the ordinary units would be the bound.
bool uses_tensor_cores(const GemmProblem& problem, const DeviceLimits& limits);

inline constexpr int deep_tile_side = 16;
inline constexpr int deep_warps = 8;

/// The blocks of the deep kernel that share the sum of one tile. 0 unless the results are too few to fill the
/// device, and their sums long enough to share.
int deep_parts(const GemmProblem& problem, const DeviceLimits& limits);

inline constexpr int gemv_thread_bits = 8;
inline constexpr int gemv_threads = 1 << gemv_thread_bits;

struct GemvTiling {
  bool along_k;    ///< Neighbouring threads take one row, and not neighbouring rows.
  int slice_bits;  ///< A row has 2^slice_bits threads.
};

/// Whether the problem is a GEMV with rows long enough for the kernel of that name. Many small items
/// are quicker as GEMMs, which stage each as one run of memory.
bool suits_gemv(const GemmProblem& problem);
GemvTiling gemv_tiling(const GemmProblem& problem, const DeviceLimits& limits);

}  // namespace smalti::detail::cuda
