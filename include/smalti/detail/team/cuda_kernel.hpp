// A user's kernel on a CUDA device. A block is a team. Only as many are launched as the device holds, and
// they loop over the league; a reduction ends in the same kernel, whose last block adds up the partial
// results.
#pragma once

#include <smalti/detail/team/body.hpp>

namespace smalti::detail {

/// The most that a kernel's arguments may take, less room for the Grid.
inline constexpr std::size_t most_argument_bytes = (CUDART_VERSION >= 12010 ? 32764 : 4096) - 256;

__device__ inline Member block_member(char* shared) {
  return {static_cast<int>(threadIdx.y), static_cast<int>(blockDim.y), static_cast<int>(threadIdx.x),
          static_cast<int>(blockDim.x), shared};
}

/// Each 8-byte word of the mailbox carries four bytes of the result and a flag, so no fence is needed.
template <class B>
__device__ void deliver(const B& body, const Grid& grid, const typename B::Value& value) {
  body.op.store(value, true);
  if (grid.mailbox == nullptr) return;
  unsigned words[(sizeof value + 3) / 4] = {};
  memcpy(words, &value, sizeof value);
  volatile unsigned long long* mailbox = grid.mailbox;
  for (const unsigned word : words) *mailbox++ = 1ULL << 32U | word;
}

/// Their known alignment lets large values move in wide accesses.
template <class B>
__device__ typename B::Value* partials_of(const Grid& grid) {
  __builtin_assume(__isGlobal(grid.partials));
  return static_cast<typename B::Value*>(__builtin_assume_aligned(grid.partials, 64));
}

/// Counts a block as finished, and gives whether it is the last. If so, it sees all that the others wrote.
/// The counter comes round to 0.
__device__ inline bool finishes_last(unsigned* counter) {
  unsigned before = 0;
  asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
               : "=r"(before)
               : "l"(counter), "r"(gridDim.x - 1)
               : "memory");
  return before == gridDim.x - 1;
}

/// The join of the first `count` partial results.
template <class B>
__device__ typename B::Value join_partials(const B& body, const Grid& grid, const Member& m, Index count,
                                           bool for_all) {
  auto value = body.op.identity();
  accumulate(Index{0}, count, position<Across::both>(m), participants<Across::both>(m), body.op, value,
             [&](Index slot, auto& sum) { body.op.join(sum, partials_of<B>(grid)[slot]); });
  reduce<Across::both>(m, body.op, value, for_all);
  return value;
}

template <class B>
__device__ __forceinline__ void run_slot(const B& body, const Grid& grid, const Member& m, Index slot,
                                         typename B::Value& value) {
  if constexpr (B::teams) {
    const Index far_bytes = grid.scratch[1].total(m.size);
    const bool has_scratch = grid.scratch[0].total(m.size) + far_bytes != 0;
    // Neighbouring teams gain nothing from sharing a block, so a fixed schedule ignores the chunk size.
    const Index first = grid.dynamic ? slot * grid.chunk : slot;
    const Index last = grid.dynamic ? min(grid.size, first + grid.chunk) : grid.size;
    for_each_index<false>(first, last, 0, grid.dynamic ? 1 : gridDim.x, [&](Index rank) {
      body.run(value, false,
               Team(m, grid, rank, static_cast<char*>(m.exchange) + exchange_bytes,
                    grid.memory + blockIdx.x * far_bytes));
      if (has_scratch) __syncthreads();  // the next team takes it over
    });
  } else {
    const auto add = [&](Index point, typename B::Value& sum) {
      body.space.at(point, [&](auto... indices) { body.run(sum, false, indices...); });
    };
    const Index first = slot * m.size + m.rank;
    if constexpr (B::pattern == Pattern::loop) {
      for_each_index<true>(Index{0}, grid.size, first, grid.slots * m.size,
                           [&](Index point) { add(point, value); });
    } else {
      accumulate(Index{0}, grid.size, first, grid.slots * m.size, body.op, value, add);
    }
  }
}

template <class B>
__device__ __forceinline__ void run_loop_or_reduction(const B& body, const Grid& grid, const Member& m) {
  const bool leads = position<Across::both>(m) == 0;
  const bool dynamic = B::teams && grid.dynamic;
  const auto take_ticket = [&] {  // one is drawn after each slot, which brings the counter round to 0
    unsigned ticket = leads ? atomicInc(grid.counters + 1, static_cast<unsigned>(grid.slots) - 1) : 0;
    broadcast<Across::both>(m, ticket, 0);
    return gridDim.x + Index{ticket};
  };
  for (Index slot = blockIdx.x; slot < grid.slots; slot = dynamic ? take_ticket() : grid.slots) {
    auto value = body.op.identity();
    run_slot(body, grid, m, slot, value);
    if constexpr (B::pattern == Pattern::reduce) {
      reduce<Across::threads>(m, body.op, value, false);
      if (leads && grid.slots == 1) deliver(body, grid, value);
      if (leads && grid.slots > 1) partials_of<B>(grid)[slot] = value;
    }
  }
  if constexpr (B::pattern == Pattern::reduce) {
    if (grid.slots == 1) return;
    if (__syncthreads_or(leads && finishes_last(grid.counters)) == 0) return;
    const auto total = join_partials(body, grid, m, grid.slots, false);
    if (leads) deliver(body, grid, total);
  }
}

/// A block owns one chunk. The first pass sums it, and the second scans it from the sum of those before.
template <class B>
__device__ __forceinline__ void run_scan(const B& body, const Grid& grid, const Member& m) {
  const Index first = blockIdx.x * grid.chunk;
  const Index last = min(grid.size, first + grid.chunk);
  const auto add = [&](Index point, typename B::Value& sum, bool final = false) {
    body.space.at(point, [&](Index i) { body.run(sum, final, i); });
  };
  if (grid.pass == Pass::work) {
    auto value = body.op.identity();
    accumulate(first, last, m.rank, m.size, body.op, value, add);
    reduce<Across::threads>(m, body.op, value, false);
    if (m.rank == 0) partials_of<B>(grid)[blockIdx.x] = value;
    return;
  }
  auto so_far = join_partials(body, grid, m, blockIdx.x, true);
  for (Index start = first; start < last; start += m.size) {
    auto share = body.op.identity();
    if (start + m.rank < last) add(start + m.rank, share);
    auto before = so_far;
    body.op.join(so_far, scan<Across::threads>(m, body.op, share));
    body.op.join(before, share);
    if (start + m.rank < last) add(start + m.rank, before, true);
  }
  if (blockIdx.x + 1 == gridDim.x && m.rank == 0) deliver(body, grid, so_far);
}

/// As many of the blocks that the bounds ask for as the architecture being compiled for can hold.
template <class Bounds>
struct BoundsOnDevice {
#if defined(__CUDA_ARCH__) && (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000)
  static constexpr int resident_threads = 2048;
#else
  static constexpr int resident_threads = 1536;
#endif
  static constexpr int threads = Bounds::max_threads < 1024 ? Bounds::max_threads : 1024;
  static constexpr int fitting = threads == 0    ? 0
                                 : threads <= 96 ? 16
                                                 : resident_threads / ((threads + 31) / 32 * 32);
  static constexpr int blocks = Bounds::min_blocks < fitting ? Bounds::min_blocks : fitting;
};

template <class B>
inline constexpr bool body_in_memory = sizeof(B) > most_argument_bytes;
template <class B>
using BodyArgument = std::conditional_t<body_in_memory<B>, const B*, B>;

template <class B>
__device__ __forceinline__ void run_kernel(const Grid& grid, const BodyArgument<B>& argument) {
  extern __shared__ __align__(scratch_alignment) char smalti_shared[];
  const B* body = nullptr;
  if constexpr (body_in_memory<B>) {
    body = argument;
  } else {
    body = &argument;
  }
  Member m = block_member(smalti_shared);
  if constexpr (!B::teams) m.lane = 0, m.lanes = 1;
  if constexpr (B::pattern == Pattern::scan) {
    run_scan(*body, grid, m);
  } else {
    run_loop_or_reduction(*body, grid, m);
  }
}

template <class B, class Bounds = BoundsOnDevice<typename B::Bounds>>
__global__ void __launch_bounds__(Bounds::threads, Bounds::blocks)
    bounded_kernel(const __grid_constant__ Grid grid, const __grid_constant__ BodyArgument<B> argument) {
  run_kernel<B>(grid, argument);
}

template <class B>
__global__ void plain_kernel(const __grid_constant__ Grid grid,
                             const __grid_constant__ BodyArgument<B> argument) {
  run_kernel<B>(grid, argument);
}

// Told nothing, the assembler saves registers by making a reduction's loads wait for each other.
template <class B>
__global__ void
#if CUDART_VERSION >= 12040
__maxnreg__(255)
#endif
    reducing_kernel(const __grid_constant__ Grid grid, const __grid_constant__ BodyArgument<B> argument) {
  run_kernel<B>(grid, argument);
}

/// The kernel is registered with the CUDA runtime of the user's program, which the library does not share.
template <class B>
void* find_cuda_kernel() {
  void (*kernel)(Grid, BodyArgument<B>) = nullptr;
  if constexpr (B::Bounds::max_threads > 0) {
    kernel = bounded_kernel<B>;
  } else if constexpr (B::pattern == Pattern::reduce) {
    kernel = reducing_kernel<B>;
  } else {
    kernel = plain_kernel<B>;
  }
  cudaFunction_t function = nullptr;
  const cudaError_t status = cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(kernel));
  if (status == cudaSuccess) return function;
  cudaGetLastError();
  throw DeviceError(std::string("CUDA failed to load your kernel: ") + cudaGetErrorString(status));
}

}  // namespace smalti::detail
