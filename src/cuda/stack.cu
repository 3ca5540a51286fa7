// Launches stacks: the precompiled kernel, or a specialised one once its shape has earned it.
#include "backend/dispatch.hpp"
#include "cuda/kernels/mixed_stack.cuh"
#include "cuda/kernels/stack_carries.cuh"
#include "cuda/operations.hpp"

namespace smalti::detail::cuda {
namespace {

using GeneralKernel = void (*)(StackData);

template <class T, bool Tensor>
GeneralKernel general_kernel(const GemmTiling& tile) {
  if (tile.atoms_m == 1) return mixed_stack<T, Tensor, 1, 2, general_stack_teams>;
  return mixed_stack<T, Tensor, 2, general_stack_atoms_n(is_complex<T>), general_stack_teams>;
}

GeneralKernel general_kernel(ScalarType type, const StackTiling& tiling) {
  return with_blas_type(type, [&]<class T>(T) -> GeneralKernel {
    if constexpr (sizeof(RealOf<T>) == 4) {
      if (tiling.tensor == 0) return general_kernel<T, false>(tiling.tile);
    }
    return general_kernel<T, true>(tiling.tile);
  });
}

}  // namespace

void launch_stack(Stream& stream, const StackProblem& p, const StackTiling& tiling, CUkernel kernel) {
  const GemmTiling t = kernel != nullptr ? tiling.tile : general_stack_tile(p);
  const BlockShape& shape = p.stack.shape;
  StackData data{p, segment_length(p, tiling, stream.limits()),
                 static_cast<int>(divide_up(shape.m, t.rows())),
                 static_cast<int>(divide_up(shape.n, t.cols()))};
  const Index segments = divide_up(p.stack.count, data.segment);
  data.tasks = segments * data.row_tiles * data.col_tiles;
  const Index carries = p.stack.order == StackOrder::free ? 0 : segments - 1;
  if (carries > 0) data.carries = stream.zeros(carries * shape.m * shape.n * size_of(p.type));
  for_each_grid(divide_up(data.tasks, t.teams), [&](Index first, unsigned blocks) {
    data.first_task = first * t.teams;
    const LaunchShape launch{blocks, t.threads(), t.shared_bytes};
    if (kernel != nullptr) {
      stream.launch_chained(kernel, launch, data);
    } else {
      stream.launch_chained(general_kernel(p.type, {t, tiling.tensor}), launch, data);
    }
  });
  if (carries == 0) return;
  const Index blocks = divide_up(carries * divide_up(shape.m * shape.n, carry_piece), carry_warps);
  with_blas_type(p.type, [&]<class T>(T) {
    stream.launch_chained(add_carries<T>, {static_cast<unsigned>(blocks), carry_warps * warp_size}, data);
  });
}

void multiply_stack(Stream& stream, StackKernels& kernels, const StackProblem& p) {
  if (p.stack.mixed) return launch_stack(stream, p, mixed_stack_tiling(p, stream.limits()), nullptr);
  const StackForm form = stack_form(p);
  const BlockShape& s = p.stack.shape;
  const double bytes = p.tuned.given != 0 ? HUGE_VAL
                                          : static_cast<double>((s.m + s.n) * s.k) *
                                                static_cast<double>(p.stack.count * size_of(p.type));
  const auto general = [&] { return StackKernels::Choice{stack_tiling(form, stream.limits())}; };
  const auto special = [&](int rank) {
    if (rank > 0) return StackKernels::Choice{};
    const StackTiling tiling = stack_tiling(form, stream.limits());
    return StackKernels::Choice{
        tiling, load_kernel(stream, stack_kernel_name, stack_source(form, tiling), tiling.tile.shared_bytes)};
  };
  const StackKernels::Choice& choice = kernels.choose(stream, form, bytes, general, special);
  launch_stack(stream, p, choice.tiling, choice.kernel);
}

}  // namespace smalti::detail::cuda
