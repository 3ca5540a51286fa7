// Kernels in which a row waits for the earlier rows that it names: finding levels, and the incomplete
// factorisation. Blocks take their rows by ticket. Both are bound by the longest chain of waits.
#include <cuda/atomic>

#include "backend/dispatch.hpp"
#include "cuda/kernels/warp.cuh"
#include "cuda/operations.hpp"

namespace smalti::detail::cuda {
namespace {

constexpr int threads = 256;
constexpr unsigned pending = ~0U;

__device__ auto flag(unsigned& word) {
  return ::cuda::atomic_ref<unsigned, ::cuda::thread_scope_device>(word);
}

/// A thread takes a row. In the matrix's own order most rows wait for a neighbour, so a block hands its
/// levels on through shared memory as well.
__global__ __launch_bounds__(threads) void level_rows(const SparsePattern a, unsigned* level,
                                                      unsigned* counter) {
  constexpr int batch = 4;
  __shared__ unsigned near[threads];
  near[threadIdx.x] = pending;
  const Index first = Index{take_ticket(counter)} * threads;
  const Index row = first + threadIdx.x;
  const auto place = [&](Index other) { return flag(other >= first ? near[other - first] : level[other]); };

  bool done = row >= a.rows;
  Index e = done ? 0 : a.offsets[row];
  const Index end = done ? 0 : a.find(row, row);
  unsigned own = 0;
  while (!__all_sync(all_lanes, done)) {
    unsigned found[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i)
      found[i] = e + i < end ? place(a.columns[e + i]).load(::cuda::memory_order_relaxed) : pending;
#pragma unroll
    for (int i = 0; i < batch && found[i] != pending; ++i, ++e) own = larger(own, found[i] + 1);
    const bool finishes = !done && e == end;
    if (finishes) {
      atomicExch(near + threadIdx.x, own);
      flag(level[row]).store(own, ::cuda::memory_order_relaxed);
      done = true;
    }
    if (!__any_sync(all_lanes, finishes || found[0] != pending))
      __nanosleep(200);  // leaves the way to those that can go on
  }
}

struct WarpLanes {
  unsigned* flags;
  __device__ int rank() const { return lane_id(); }
  __device__ int size() const { return warp_size; }
  __device__ void meet() const { __syncwarp(); }
  __device__ void await(Index row) const {
    while (flag(flags[row]).load(::cuda::memory_order_relaxed) == pending) __nanosleep(50);
    ::cuda::atomic_thread_fence(::cuda::memory_order_acquire, ::cuda::thread_scope_device);
  }
};

/// A warp takes a row, in the order of the levels.
template <class T>
__global__ __launch_bounds__(threads) void factor_rows(const __grid_constant__ IluProblem p, unsigned* flags,
                                                       unsigned* counter) {
  const Index rank = (Index{take_ticket(counter)} * threads + threadIdx.x) / warp_size;
  if (rank >= p.pattern.rows) return;
  const Index row = p.order[rank];
  factor_row<T>(p, row, WarpLanes{flags});
  __syncwarp();
  if (lane_id() == 0) flag(flags[row]).store(0, ::cuda::memory_order_release);
}

}  // namespace

void find_levels(Stream& stream, const SparsePattern& pattern, unsigned* level) {
  stream.fill(level, 0xff, pattern.rows * sizeof(unsigned));
  stream.launch(level_rows, {static_cast<unsigned>(divide_up(pattern.rows, threads)), threads}, pattern,
                level, stream.counters(1));
}

void factor(Stream& stream, const IluProblem& p) {
  const std::size_t bytes = p.pattern.rows * sizeof(unsigned);
  auto* flags = static_cast<unsigned*>(stream.workspace(bytes));
  stream.fill(flags, 0xff, bytes);
  const auto blocks = static_cast<unsigned>(divide_up(p.pattern.rows, threads / warp_size));
  with_blas_type(p.type, [&]<class T>(T) {
    stream.launch(factor_rows<T>, {blocks, threads}, p, flags, stream.counters(1));
  });
}

}  // namespace smalti::detail::cuda
