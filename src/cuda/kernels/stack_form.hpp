// What the host and the stack kernels agree on. Free of standard includes, so that NVRTC can read it.
#pragma once

#include "backend/stack.hpp"
#include "cuda/kernels/gemm_form.hpp"

namespace smalti::detail::cuda {

/// Workers are warps here, whichever units they use, so `tile.tensor` is always 1.
struct StackTiling {
  GemmTiling tile;
  int tensor;
  int entries;  ///< Whose loads go out together, if they come straight from global memory.
  int tasks;    ///< That a stack is cut into for each multiprocessor.
};

/// Each warp keeps the addresses of its entries' operands in shared memory.
inline constexpr int address_bytes_per_warp = 16 * warp_size;

/// What changes from call to call. A task is one tile of the blocks of one segment.
struct StackData {
  StackProblem problem;
  Index segment;  ///< The entries in one.
  int row_tiles, col_tiles;
  Index first_task, tasks;
  void* carries;  ///< A block of zeros for each segment but the first. Null if none is needed.
};

}  // namespace smalti::detail::cuda
