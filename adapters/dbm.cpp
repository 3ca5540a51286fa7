// The one function of CP2K's DBM.
#include <algorithm>
#include <array>
#include <span>

#include "hosts.hpp"
#include "lanes.hpp"

using namespace smalti;

void dbm_multiply_gpu_launch_kernel(CUstream_st* stream, double alpha, int count,
                                    const MixedStackEntry<int>* host_tasks,
                                    const MixedStackEntry<int>* device_tasks, const double* a,
                                    const double* b, double* c) {
  if (count <= 0) return;
  const MixedStackEntry<int> first = *host_tasks;
  std::array<int, 3> most{};
  int differences = 0;
  for (const MixedStackEntry<int>& task : std::span(host_tasks, count)) {
    most = {std::max(most[0], task.m), std::max(most[1], task.n), std::max(most[2], task.k)};
    differences |= (task.m ^ first.m) | (task.n ^ first.n) | (task.k ^ first.k);
  }
  const BlockShape largest{most[0], most[1], most[2]};
  const auto* offsets = reinterpret_cast<const StackEntry<int>*>(&device_tasks->a);
  const StackView stack =
      differences == 0 ? device_stack(largest, offsets, count).strided(sizeof *device_tasks / sizeof(int))
                       : device_stack(largest, device_tasks, count);
  adapters::run_on(stream, adapters::Lane::any, [&](const Queue& q) {
    multiply_stack(q, alpha, stack.transposing_b().unordered(), a, b, c);
  });
}
