// Launches triangular solves.
#include "backend/dispatch.hpp"
#include "cuda/kernels/solve_in_block.cuh"
#include "cuda/kernels/solve_on_grid.cuh"
#include "cuda/operations.hpp"

namespace smalti::detail::cuda {
namespace {

template <class T>
void launch_blocks(Stream& stream, const SolveProblem& problem) {
  const unsigned window = window_size(problem.type, problem.plain.shape, stream.limits());
  for_each_grid(problem.x.cols, [&](Index first, unsigned blocks) {
    const LaunchShape shape{blocks, relay_warps * warp_size,
                            static_cast<int>((window + window_extra_places) * sizeof(T))};
    stream.launch_chained(solve_in_block<T>, shape, some_columns(problem, first, blocks), window,
                          stream.faults().singular_row());
  });
}

template <class T, int Width, int Batch, int Resident>
void launch_grid(Stream& stream, const SolveProblem& problem) {
  constexpr Index most_mail_bytes = 512 << 20;  // unless one lump of right-hand sides needs more
  const Index rows = larger(problem.plain.shape.rows, problem.merged.shape.rows);
  const Index blocks = divide_up(larger(problem.plain.slice_count, problem.merged.slice_count), grid_warps);
  const Index lump_mail = rows * Index{sizeof(Lump<T, Width>)};
  const Index most_columns = Width * larger<Index>(1, most_mail_bytes / lump_mail);
  for (Index first = 0; first < problem.x.cols; first += most_columns) {
    const SolveProblem p = some_columns(problem, first, most_columns);
    const Index lumps = divide_up(p.x.cols, Width);
    const Index chunks = divide_up(lumps * lump_mail, sizeof(uint4));
    void* mail = stream.workspace(chunks * sizeof(uint4));
    const Index clearing =
        smaller<Index>(divide_up(chunks, 4 * grid_threads), 2 * stream.limits().multiprocessors);
    stream.launch_chained(clear_mailbox, {static_cast<unsigned>(clearing), grid_threads},
                          static_cast<uint4*>(mail), chunks);
    stream.launch_chained(solve_on_grid<T, Width, Batch, Resident>,
                          {static_cast<unsigned>(blocks * lumps), grid_threads}, p, stream.counters(1), mail,
                          rows, stream.faults().singular_row());
  }
}

}  // namespace

void solve(Stream& stream, const SolveProblem& problem, SolveRoute route) {
  SolveProblem p = problem;
  if (route != SolveRoute::merged) p.merged = {};
  // Long rows poll for more unknowns at once, which takes more registers.
  const bool deep = larger(p.plain.shape.deepest, p.merged.shape.deepest) > slice_batch;
  with_blas_type(p.type, [&]<class T>(T) {
    constexpr bool wide = sizeof(T) == 16;
    if (route == SolveRoute::block) return launch_blocks<T>(stream, p);
    if (p.x.cols > 1)
      return launch_grid<T, lump_bytes / sizeof(T), slice_batch, is_complex<T> ? 2 : 3>(stream, p);
    if (deep) return launch_grid<T, 1, (wide ? 2 : 4) * slice_batch, 2>(stream, p);
    launch_grid<T, 1, slice_batch, wide ? 3 : 5>(stream, p);
  });
}

}  // namespace smalti::detail::cuda
