// Finishes a stack in a fixed order. The part of a run that a segment inherits has gone to that segment's
// carry; here the carries of each run are added to c in turn, and cleared. No warp waits for another.
#pragma once

#include "cuda/kernels/stack_form.hpp"
#include "cuda/kernels/warp.cuh"

namespace smalti::detail::cuda {

inline constexpr int carry_warps = 4;
/// The elements of a block that one warp finishes.
inline constexpr int carry_piece = 4 * warp_size;

/// The segments from `number` on that inherit one run, or 0 if it is not the first of them.
__device__ inline Index heirs(const StackData& data, Index number, const StackProduct& run) {
  const Stack& stack = data.problem.stack;
  for (Index base = number - 1;; base += warp_size) {
    const Index first = (base + lane_id()) * data.segment;
    const Index at = larger<Index>(1, smaller(first, stack.count - 1));
    const bool before = run.shares_block(product_at(stack, at - 1));
    const bool own = run.shares_block(product_at(stack, at));
    unsigned inherit = __ballot_sync(all_lanes, at == first && before && own);
    if (base < number) {
      if ((inherit & 1U) != 0) return 0;
      inherit |= 1U;
    }
    if (inherit != all_lanes) return base + __ffs(static_cast<int>(~inherit)) - 1 - number;
  }
}

/// The kernel before this one lets it start only once the stack is ready.
template <class T>
__global__ __launch_bounds__(carry_warps* warp_size) void add_carries(
    const __grid_constant__ StackData data) {
  const StackProblem& p = data.problem;
  const Index size = p.stack.shape.m * p.stack.shape.n;
  const Index pieces = divide_up(size, carry_piece);
  const Index task = Index{blockIdx.x} * carry_warps + warp_id();
  const Index number = 1 + quotient(task, pieces);
  const bool exists = number * data.segment < p.stack.count;
  const StackProduct run = product_at(p.stack, exists ? number * data.segment : 0);
  const Index count = exists ? heirs(data, number, run) : 0;
  await_earlier_work();

  constexpr int each = carry_piece / warp_size;
  const Index first = (task - (number - 1) * pieces) * carry_piece + lane_id();
  const Index end = smaller(size, run.m * run.n);
  if (count == 0 || first >= end) return;
  // Only valid entries leave a carry, so c is written for no other.
  T* c = item_data<T>(p.c, 0) + run.c;
  const bool readable = !run.empty() && is_valid(p, run);
  T* carry = static_cast<T*>(data.carries) + (number - 1) * size;
  T old[each] = {};
  T sums[each] = {};
  const auto for_each = [&](const auto& visit) {
#pragma unroll
    for (int i = 0; i < each; ++i) {
      if (first + i * warp_size < end) visit(i, first + i * warp_size);
    }
  };
  if (readable) for_each([&](int i, Index at) { old[i] = c[at]; });
#pragma unroll 4
  for (Index s = 0; s < count; ++s) for_each([&](int i, Index at) { sums[i] += carry[s * size + at]; });
  for (Index s = 0; s < count; ++s) for_each([&](int, Index at) { carry[s * size + at] = T{}; });
  for_each([&](int i, Index at) {
    if (!equals(sums[i], 0)) c[at] = (readable ? old[i] : c[at]) + sums[i];
  });
}

}  // namespace smalti::detail::cuda
