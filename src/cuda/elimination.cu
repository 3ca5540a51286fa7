// Launches elimination with the first kernel that holds the panel.
#include <bit>

#include "backend/dispatch.hpp"
#include "cuda/kernels/elimination.cuh"
#include "cuda/operations.hpp"

namespace smalti::detail::cuda {
namespace {

struct PanelKernel {
  void (*function)(Elimination, Index);
  int rows, width;
  int items;  ///< Of a block.
  int rows_per_thread;
  int warp_bytes;  ///< Of shared memory. Not 0 if it takes no whole matrices.
};

/// Several rows for each thread share the cost of a step, but wide ones leave too few warps.
template <class T, int Size, int Rows = (Size <= 8 ? 2 : 1),
          int Lanes = static_cast<int>(std::bit_ceil(unsigned{divide_up(Size, Rows)}))>
PanelKernel for_groups() {
  constexpr int registers = 44 + Rows * (Size + 2) * sizeof(T) / 4;
  return {eliminate_panel<T, Lanes, Size, Rows, elimination_group_threads, larger(1, 528 / registers)>,
          Lanes * Rows,
          Size,
          elimination_group_threads / Lanes,
          Rows,
          0};
}

/// A row takes up to `Bytes` of registers.
template <class T, int Threads, int Bytes, int Rows = 1, int Resident = 1>
PanelKernel for_blocks() {
  constexpr int width = Bytes / larger<int>(sizeof(T), 8);
  return {eliminate_panel<T, 0, width, Rows, Threads, Resident>,
          Threads * Rows,
          width,
          1,
          Rows,
          Rows > 1 ? int{sizeof(LineExchange<T>)} : 0};
}

const std::vector<PanelKernel>& kernels_for(ScalarType type) {
  return with_blas_type(type, []<class T>(T) -> const std::vector<PanelKernel>& {
    static const std::vector<PanelKernel> all{// Small matrices.
                                              for_groups<T, 4>(), for_groups<T, 6, 3>(), for_groups<T, 8>(),
                                              for_groups<T, 16>(), for_groups<T, 24>(), for_groups<T, 32>(),
                                              // Panels, which are the narrower the taller they are.
                                              for_blocks<T, 384, 256, 2>(), for_blocks<T, 384, 128, 4>(),
                                              for_blocks<T, 512, 32, 8>(),
                                              // Matrices for two warps.
                                              for_blocks<T, 64, 384, 1, 6>(), for_blocks<T, 64, 512, 1, 6>()};
    return all;
  });
}

}  // namespace

PanelWidths panel_widths(ScalarType type, Index rows) {
  PanelWidths widths{0, 0};
  for (const PanelKernel& kernel : kernels_for(type)) {
    if (kernel.warp_bytes == 0)
      widths.whole = larger<Index>(widths.whole, smaller(kernel.rows, kernel.width));
    if (kernel.rows >= rows) widths.part = larger<Index>(widths.part, kernel.width);
  }
  return widths;
}

bool eliminate(Stream& stream, const Elimination& p) {
  for (const PanelKernel& kernel : kernels_for(p.type)) {
    if (kernel.rows < p.rows() || kernel.width < p.width() || (kernel.warp_bytes > 0 && p.whole())) continue;
    const int threads = kernel.items > 1 ? elimination_group_threads
                                         : round_up(divide_up(p.rows(), kernel.rows_per_thread), warp_size);
    for_each_grid(divide_up(p.from.array.count, kernel.items), [&](Index first, unsigned blocks) {
      stream.launch_chained(kernel.function, {blocks, threads, threads / warp_size * kernel.warp_bytes}, p,
                            first);
    });
    return true;
  }
  return false;
}

}  // namespace smalti::detail::cuda
