// Stacks. A team of warps owns one tile of the blocks of a segment, and keeps it in registers along each run
// of entries that share a block. Nothing else is reused, so the speed is that at which memory or the L2 cache
// supplies a and b. Sums reach c by atomics. For a fixed order, only the segment in which a run begins adds
// to c; the others leave carries for stack_carries.cuh.
//
// The precompiled kernel reads each entry's shape, and serves mixed stacks. A specialised one has the shape
// as a constant, and may pass the operands through shared memory. Both add in the same order.
#pragma once

#include "cuda/kernels/entry_batch.cuh"
#include "cuda/kernels/staging.cuh"

namespace smalti::detail::cuda {

/// A warp's atoms of 16 x 8, on the tensor cores or spread over its lanes.
template <class T, bool Tensor, int AtomsM, int AtomsN>
__device__ auto warp_tile(Worker warp) {
  if constexpr (Tensor) {
    return TensorTile<T, AtomsM, AtomsN>(warp);
  } else {
    return ThreadTile<T, 2 * AtomsM, 2 * AtomsN>(
        {warp.row * 8 + lane_id() % 8, warp.col * 4 + lane_id() / 8, warp.rows * 8, warp.cols * 4});
  }
}

/// What one warp does. `form` has the largest shape, and the rest of the layout.
template <class T>
class StackTask {
 public:
  /// Calls `body(task)` for each valid batch of the warp's segment.
  template <class Body>
  __device__ __forceinline__ static void run(const GemmForm& form, const GemmTiling& t, const StackData& data,
                                             const Stack& stack, unsigned tiles, const Body& body) {
    extern __shared__ __align__(chunk_bytes) char block_shared[];
    await_earlier_work();
    const bool ordered = stack.order != StackOrder::free;
    if (data.carries != nullptr) let_next_kernel_start();
    if (equals(factor_value<T>(data.problem.alpha, 0), 0)) return;
    const int warps = t.workers_m * t.workers_n;
    const int warp = static_cast<int>(warp_id());
    const int team = t.teams == 1 ? 0 : warp / warps;
    const Index task = data.first_task + Index{blockIdx.x} * t.teams + team;
    if (task >= data.tasks) return;
    const Index number = tiles == 1 ? task : quotient(task, tiles);
    const auto tile = static_cast<int>(task - number * tiles);
    auto* addresses =
        reinterpret_cast<typename EntryBatch<T>::Operands*>(block_shared + t.teams * t.team_bytes);
    const Index end = smaller((number + 1) * data.segment, stack.count);
    bool inherits = ordered && number > 0;
#pragma unroll 1
    for (Index first = number * data.segment; first < end;) {
      T* carry =
          inherits ? static_cast<T*>(data.carries) + (number - 1) * stack.shape.m * stack.shape.n : nullptr;
      const EntryBatch<T> batch(data.problem, stack, first, end, carry, addresses + warp * warp_size);
      inherits = !batch.ends_a_run() && batch.c(0) == carry;
      first += batch.count();
      if (!batch.valid()) continue;
      body(StackTask{form, data.problem, batch, stack.transpose_b, ordered,
                     block_shared + team * t.team_bytes,
                     Worker{warp % warps % t.workers_m, warp % warps / t.workers_m, t.workers_m, t.workers_n},
                     tiles == 1 ? 0 : tile % data.row_tiles * t.rows(),
                     tiles == 1 ? 0 : tile / data.row_tiles * t.cols()});
    }
  }

  struct Pair {
    Panel<T, false> a, b;
  };
  /// The tile's `rows` and `cols` of an entry's operands.
  __device__ Pair panels(int entry, int m, int n, int k, int rows, int cols) const {
    const auto [a, b] = batch.operands(entry);
    const Piece<const T> whole = b_block(aligned(b, form.b), n, k, transposed);
    return {{aligned(a, form.a) + row, 1, m, rows, form.a.conjugate != 0},
            {&whole(0, col), whole.col_stride, whole.row_stride, cols, form.b.conjugate != 0}};
  }

  /// c += alpha tile, for the run that ends before `end`.
  template <class Tile>
  __device__ void add(Tile& tile, int end, int m, int rows, int cols) const {
    const Piece<T> c{batch.c(end - 1) + row + Index{col} * m, rows, cols, 1, m};
    const T alpha = factor_value<T>(p.alpha, 0);
    if (sizeof(RealOf<T>) == 4 && ordered)  // atomics would flush subnormal floats
      return finish(tile, rows, cols, true, alpha, true, number<T>(1), c, c);
    tile.for_each([&](int i, int j, const T& sum) {
      if (i < rows && j < cols) add_atomically(&c(i, j), alpha * sum);
    });
  }

  /// Calls `visit(begin, end)` for each run.
  template <class Visit>
  __device__ __forceinline__ void for_each_run(const Visit& visit) const {
#pragma unroll 1
    for (int begin = 0, end = 0; begin < batch.count(); begin = end) {
      end = batch.run_end(begin);
      visit(begin, end);
    }
  }

  __device__ static const T* aligned(const T* data, const OperandForm& form) {
    return form.alignment == sizeof(T) ? static_cast<const T*>(__builtin_assume_aligned(data, sizeof(T)))
                                       : data;
  }

  const GemmForm& form;
  const StackProblem& p;
  const EntryBatch<T>& batch;
  bool transposed, ordered;
  char* shared;  ///< The team's.
  Worker warp;
  int row, col;  ///< Of the tile's first element.
};

/// Calls `visit(i)` up to `end`, in unrolled groups of `Most` and then of halves of that.
template <int Most, class Visit>
__device__ __forceinline__ void in_groups(int i, int end, const Visit& visit) {
#pragma unroll 1
  for (; i + Most <= end; i += Most) {
#pragma unroll
    for (int j = 0; j < Most; ++j) visit(i + j);
  }
  if constexpr (Most > 1) in_groups<Most / 2>(i, end, visit);
}

/// The entries' slabs of k follow each other through `Stages` buffers, across the ends of runs too.
template <int Unroll, int Stages, class T, class Tile>
__device__ __forceinline__ void run_staged(const StackTask<T>& task, const GemmTiling& t, int rows, int cols,
                                           const Tile& zeros) {
  const auto m = static_cast<int>(task.form.m);
  const auto n = static_cast<int>(task.form.n);
  const auto k = static_cast<int>(task.form.k);
  const int depth = smaller(k, t.depth);
  const int slabs = divide_up(k, depth);
  const int rest = k - (slabs - 1) * depth;
  const int steps = task.batch.count() * slabs;
  const Teammate mate{threadIdx.x % t.team_threads(), static_cast<unsigned>(t.team_threads())};
  const auto end_of = [](const Dense& pool) {
    return reinterpret_cast<const char*>(
        pool.rows == unknown_size ? ~0ULL : reinterpret_cast<Index>(pool.data) + pool.rows * sizeof(T));
  };
  const auto with_step = [&](unsigned step, const auto& visit) {
    const auto entry = static_cast<int>(step / slabs);
    const auto [a, b] = task.panels(entry, m, n, k, rows, cols);
    visit(StagedPanel<T>(a, t.a, smaller(m, t.rows()), depth),
          StagedPanel<T>(b, t.b, smaller(n, t.cols()), depth),
          task.shared + step % Stages * (t.a.bytes + t.b.bytes), entry, static_cast<int>(step % slabs));
  };
  const auto fetch = [&](int step) {
    if (step < steps) {
      with_step(step, [&](const StagedPanel<T>& a, const StagedPanel<T>& b, char* slot, int, int slab) {
        const int length = slab + 1 < slabs ? depth : rest;
        a.fetch(slot, slab * depth, length, end_of(task.p.a), mate);
        b.fetch(slot + t.a.bytes, slab * depth, length, end_of(task.p.b), mate);
      });
    }
    commit_copies();
  };
#pragma unroll 1
  for (int step = 0; step < Stages - 1; ++step) fetch(step);
  Tile tile = zeros;
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    await_copies<Stages - 2>();
    mate.barrier();
    fetch(step + Stages - 1);
    with_step(step, [&](const StagedPanel<T>& a, const StagedPanel<T>& b, char* slot, int entry, int slab) {
      if (rest == depth || slab + 1 < slabs) {
        tile.template add<Unroll>(a.in(slot), b.in(slot + t.a.bytes), depth);
      } else {
        tile.template add<Unroll>(a.in(slot), b.in(slot + t.a.bytes), rest);
      }
      if (slab + 1 < slabs || task.batch.run_end(entry) != entry + 1) return;
      task.add(tile, entry + 1, m, rows, cols);
      tile = zeros;
    });
  }
  mate.barrier();
}

/// The specialised kernel.
template <class T, bool Tensor, int AtomsM, int AtomsN, int Unroll, int Entries, int Stages>
__device__ __forceinline__ void run_stack(const GemmForm& form, const GemmTiling& t, bool transposed,
                                          const StackData& data) {
  const auto m = static_cast<int>(form.m);
  const auto n = static_cast<int>(form.n);
  const auto k = static_cast<int>(form.k);
  Stack stack = data.problem.stack;
  stack.shape = {m, n, k};
  stack.mixed = false;
  stack.transpose_b = transposed;
  const unsigned tiles = divide_up(m, t.rows()) * divide_up(n, t.cols());
  StackTask<T>::run(form, t, data, stack, tiles, [&](const StackTask<T>& task) {
    const int rows = m % t.rows() == 0 ? t.rows() : smaller(m - task.row, t.rows());
    const int cols = n % t.cols() == 0 ? t.cols() : smaller(n - task.col, t.cols());
    const auto zeros = warp_tile<T, Tensor, AtomsM, AtomsN>(task.warp);
    if constexpr (Stages > 0) {
      run_staged<Unroll, Stages>(task, t, rows, cols, zeros);
    } else {
      task.for_each_run([&](int begin, int end) {
        auto tile = zeros;
        in_groups<Entries>(begin, end, [&](int entry) {
          const auto [a, b] = task.panels(entry, m, n, k, rows, cols);
          tile.template add<Unroll>(a, b, k);
        });
        task.add(tile, end, m, rows, cols);
      });
    }
  });
}

}  // namespace smalti::detail::cuda
