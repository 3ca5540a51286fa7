// The precompiled kernel for stacks. A team is one warp, and each run takes only as many atoms as its block
// needs.
#pragma once

#include "cuda/kernels/stack.cuh"

namespace smalti::detail::cuda {

template <int Value>
struct Constant {
  static constexpr int value = Value;
};

/// Calls `visit` with a number from 1 to `Most` as a Constant.
template <int Most, class Visit>
__device__ __forceinline__ void as_constant(int number, const Visit& visit) {
  if constexpr (Most > 1) {
    if (number < Most) return as_constant<Most - 1>(number, visit);
  }
  visit(Constant<Most>());
}

template <class T, bool Tensor, int AtomsM, int AtomsN>
__device__ __forceinline__ void multiply_run(const StackTask<T>& task, int begin, int end, int m, int n,
                                             int rows, int cols) {
  auto tile = warp_tile<T, Tensor, AtomsM, AtomsN>(task.warp);
  bool adds = false;
#pragma unroll 1
  for (int entry = begin; entry < end; ++entry) {
    const int k = task.batch.k(entry);
    const auto [a, b] = task.panels(entry, m, n, k, rows, cols);
    tile.template add_in_rounds<2>(a, b, k);
    adds = adds || k > 0;
  }
  if (adds) task.add(tile, end, m, rows, cols);
}

/// More warps hide more latency here than longer rounds of loads do, so registers are capped.
template <class T, bool Tensor, int AtomsM, int AtomsN, int Teams>
__global__ __launch_bounds__(Teams* warp_size, AtomsM == 1 && !is_complex<T> ? 8 : 4) void mixed_stack(
    const __grid_constant__ StackData data) {
  constexpr GemmTiling t{1, AtomsM, AtomsN, 1, 1, Teams};
  GemmForm form{};
  form.a.conjugate = data.problem.a.conjugate;
  form.b.conjugate = data.problem.b.conjugate;
  StackTask<T>::run(form, t, data, data.problem.stack, data.row_tiles * data.col_tiles,
                    [&](const StackTask<T>& task) {
                      task.for_each_run([&](int begin, int end) {
                        const int m = task.batch.m(begin);
                        const int n = task.batch.n(begin);
                        if (task.row >= m || task.col >= n) return;
                        const int rows = smaller(m - task.row, 16 * AtomsM);
                        const int cols = smaller(n - task.col, 8 * AtomsN);
                        as_constant<AtomsM>(divide_up(rows, 16), [&](auto down) {
                          as_constant<AtomsN>(divide_up(cols, 8), [&](auto across) {
                            multiply_run<T, Tensor, decltype(down)::value, decltype(across)::value>(
                                task, begin, end, m, n, rows, cols);
                          });
                        });
                      });
                    });
}

}  // namespace smalti::detail::cuda
