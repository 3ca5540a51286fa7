// The one function of CP2K's DBM.
#include <algorithm>
#include <span>

#include "hosts.hpp"
#include "lanes.hpp"

using namespace smalti;

void dbm_multiply_gpu_launch_kernel(CUstream_st* stream, double alpha, int count,
                                    const MixedStackEntry<int>* host_tasks,
                                    const MixedStackEntry<int>* device_tasks, const double* a,
                                    const double* b, double* c) {
  if (count <= 0) return;
  BlockShape largest;
  bool one_shape = true;
  for (const MixedStackEntry<int>& task : std::span(host_tasks, count)) {
    largest = {std::max<Index>(largest.m, task.m), std::max<Index>(largest.n, task.n),
               std::max<Index>(largest.k, task.k)};
    one_shape = one_shape && task.m == host_tasks->m && task.n == host_tasks->n && task.k == host_tasks->k;
  }
  const auto* offsets = reinterpret_cast<const StackEntry<int>*>(&device_tasks->a);
  const StackView stack =
      one_shape ? device_stack(largest, offsets, count).strided(sizeof *device_tasks / sizeof(int))
                : device_stack(largest, device_tasks, count);
  adapters::run_on(stream, adapters::Lane::any, [&](const Queue& q) {
    multiply_stack(q, alpha, stack.transposing_b().unordered(), a, b, c);
  });
}
