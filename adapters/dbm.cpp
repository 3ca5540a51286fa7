// The one function of CP2K's DBM.
#include <algorithm>
#include <cstring>
#include <span>

#include "hosts.hpp"
#include "lanes.hpp"

using namespace smalti;

namespace {

struct Shapes {
  BlockShape largest;
  bool uniform;
};

/// A small batch takes the GPU less time than this takes the host. So a task is one vector, and is only
/// compared with the bounds so far, which seldom move.
Shapes survey(std::span<const MixedStackEntry<int>> tasks) {
  using Sides = int __attribute__((vector_size(16)));  // m, n, k and an offset
  const auto sides = [](const MixedStackEntry<int>& task) {
    Sides four;
    std::memcpy(&four, &task, sizeof four);
    return four;
  };
  const auto any = [](Sides flags) { return (flags[0] | flags[1] | flags[2]) != 0; };
  Sides most = sides(tasks[0]);
  Sides differences{};
  const Sides first = most;
  constexpr std::size_t stretch = 256;
  for (; !tasks.empty(); tasks = tasks.subspan(std::min(stretch, tasks.size()))) {
    const auto some = tasks.first(std::min(stretch, tasks.size()));
    if (!any(differences)) {
#pragma GCC unroll 8
      for (const auto& task : some) differences |= sides(task) ^ first;
      if (!any(differences)) continue;
    }
    Sides over{};
#pragma GCC unroll 8
    for (const auto& task : some) over |= sides(task) > most;
    if (!any(over)) continue;
    for (const auto& task : some) most = sides(task) > most ? sides(task) : most;
  }
  return {{most[0], most[1], most[2]}, !any(differences)};
}

}  // namespace

void dbm_multiply_gpu_launch_kernel(CUstream_st* stream, double alpha, int count,
                                    const MixedStackEntry<int>* host_tasks,
                                    const MixedStackEntry<int>* device_tasks, const double* a,
                                    const double* b, double* c) {
  if (count <= 0) return;
  const auto [largest, uniform] = survey({host_tasks, static_cast<std::size_t>(count)});
  const auto* offsets = reinterpret_cast<const StackEntry<int>*>(&device_tasks->a);
  const StackView stack =
      uniform ? device_stack(largest, offsets, count).strided(sizeof *device_tasks / sizeof(int))
              : device_stack(largest, device_tasks, count);
  adapters::run_on(stream, adapters::Lane::any, [&](const Queue& q) {
    multiply_stack(q, alpha, stack.transposing_b().unordered(), a, b, c);
  });
}
