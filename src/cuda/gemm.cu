// Launches batched GEMM: the precompiled kernels, or a specialised one once its shape has earned it.
#include "backend/dispatch.hpp"
#include "cuda/kernels/gemm.cuh"
#include "cuda/operations.hpp"

namespace smalti::detail::cuda {
namespace {

using GeneralKernel = void (*)(GemmForm, GemmTiling, GemmData);

template <class T, class Tile, int Unroll, bool Ahead = false>
__global__ __launch_bounds__(general_threads) void general_gemm(const GemmForm form, const GemmTiling tiling,
                                                                const GemmData data) {
  run_gemm<T, Tile, Unroll, 0, Ahead>(form, tiling, data);
}

template <class T, template <class, int, int> class Tile, Atoms Small, Atoms Large>
GeneralKernel general_kernel(const GemmTiling& tiling) {
  if (tiling.atoms_m == Small.m) return general_gemm<T, Tile<T, Small.m, Small.n>, 4>;
  return general_gemm < T, Tile<T, Large.m, Large.n>, is_complex<T> ? 1 : 2 > ;
}

GeneralKernel general_kernel(const GemmForm& form, const GemmTiling& tiling) {
  return with_any_type(static_cast<ScalarType>(form.type), [&]<class T>(T) -> GeneralKernel {
    constexpr Atoms small = general_tensor_atoms[0];
    if (form.few_items != 0 && form.k >= 16) {  // few warps cannot hide each other's waits
      if (tiling.tensor == 0) return general_gemm<T, ThreadTile<T, 1, 1>, 2 * steps_ahead<T>, true>;
      return general_gemm<T, TensorTile<T, small.m, small.n>, steps_ahead<T>, true>;
    }
    if (tiling.tensor != 0)
      return general_kernel<T, TensorTile, general_tensor_atoms[0], general_tensor_atoms[1]>(tiling);
    return general_kernel<T, ThreadTile, general_thread_atoms[0], general_thread_atoms[1]>(tiling);
  });
}

void launch_gemm(Stream& stream, const GemmProblem& p, const GemmForm& form,
                 const GemmKernels::Choice& choice) {
  if (choice.kernel == nullptr && suits_tiled_kernel(form)) return tiled_gemm(stream, p);
  const GemmTiling& t = choice.tiling;
  const Index tiles = p.c.count * divide_up(form.m, t.rows()) * divide_up(form.n, t.cols());
  const auto items = [&](const Dense& x) {
    const Index span =
        span_of(x.count, x.item_stride) + span_of(x.rows, x.row_stride) + span_of(x.cols, x.col_stride) + 1;
    return GemmData::Items{
        x.data, x.item_stride,
        reinterpret_cast<const char*>(reinterpret_cast<Index>(x.data) + span * size_of(p.type))};
  };
  for_each_grid(divide_up(tiles, t.teams), [&](Index first, unsigned blocks) {
    const GemmData data{items(p.a), items(p.b), items(p.z),      items(p.c), p.alpha,
                        p.beta,     p.mask,     first * t.teams, tiles};
    const LaunchShape shape{blocks, t.threads(), t.shared_bytes};
    if (choice.kernel != nullptr) {
      stream.launch_chained(choice.kernel, shape, data);
    } else {
      stream.launch_chained(general_kernel(form, t), shape, form, t, data);
    }
  });
}

}  // namespace

void gemm(Stream& stream, GemmKernels& kernels, const GemmProblem& p) {
  const GemmForm form = form_of(p, stream.limits());
  const auto [m, n, k] =
      std::array{static_cast<double>(form.m), static_cast<double>(form.n), static_cast<double>(form.k)};
  const double bytes = (m * k + k * n + m * n) * static_cast<double>(p.c.count * size_of(p.type));
  const auto general = [&] { return GemmKernels::Choice{general_tiling(form)}; };
  const auto special = [&](int rank) {
    const std::vector<GemmTiling> tilings = special_tilings(form, stream.limits());
    if (rank == std::ssize(tilings)) return GemmKernels::Choice{};
    const GemmTiling& t = tilings[rank];
    return GemmKernels::Choice{t,
                               load_kernel(stream, gemm_kernel_name, gemm_source(form, t), t.shared_bytes)};
  };
  launch_gemm(stream, p, form, kernels.choose(stream, form, bytes, general, special));
}

}  // namespace smalti::detail::cuda
