// Batched GEMM for items of one shape. A team of workers owns one tile of one item, and keeps it in registers
// along all of k. Small products are bound by memory bandwidth, so what counts is how many bytes are in
// flight: each operand is read once, either straight into the registers that multiply it or through shared
// memory.
//
// The precompiled kernel passes `form` and `tiling` as arguments. A specialised one passes constants, and
// the compiler then removes the index arithmetic and unrolls the loops. The code is the same.
#pragma once

#include "cuda/kernels/staging.cuh"
#include "cuda/kernels/warp.cuh"

namespace smalti::detail::cuda {

/// What changes from call to call of one form.
struct GemmData {
  struct Items {
    const void* data;
    Index stride;
    const char* end;  ///< Past the last byte of a strided batch.
  };
  Items a, b, z, c;
  Factor alpha, beta;
  Mask mask;
  Index first_tile;  ///< Of this launch, counting through all items.
  Index tiles;       ///< Of all launches.
};

/// One item of an operand.
template <class T>
struct Operand {
  Piece<T> piece;
  const char* end;  ///< Of the memory that it is known to lie in.
  bool conjugate;

  __device__ Operand(const GemmData::Items& items, const OperandForm& form, Index item, Index rows,
                     Index cols)
      : conjugate(form.conjugate != 0) {
    Dense batch;
    batch.data = items.data;
    batch.item_stride = items.stride;
    batch.indirect = form.indirect != 0;
    T* data = item_data<T>(batch, item);
    if (form.alignment == chunk_bytes) data = static_cast<T*>(__builtin_assume_aligned(data, chunk_bytes));
    if (form.alignment == sizeof(T)) data = static_cast<T*>(__builtin_assume_aligned(data, sizeof(T)));
    piece = {data, rows, cols, form.row_stride, form.col_stride};
    end = batch.indirect ? reinterpret_cast<const char*>(data + span_of(rows, form.row_stride) +
                                                         span_of(cols, form.col_stride) + 1)
                         : items.end;
  }
};

/// The tile that a team owns.
struct Task {
  Index item, row, col;
  int rows, cols;

  __device__ Task(const GemmForm& form, const GemmTiling& tiling, unsigned long long number) {
    const auto take = [&number](Index extent, int tile_extent, Index& first) {
      const unsigned long long tiles = divide_up(extent, tile_extent);
      first = extent <= tile_extent ? 0 : static_cast<Index>(number % tiles) * tile_extent;
      if (extent > tile_extent) number /= tiles;
      return static_cast<int>(extent % tile_extent == 0 ? tile_extent
                                                        : smaller<Index>(extent - first, tile_extent));
    };
    rows = take(form.m, tiling.rows(), row);
    cols = take(form.n, tiling.cols(), col);
    item = static_cast<Index>(number);
  }
};

/// Adds a b to `tile`, with up to `Stages - 1` stages on their way while one is multiplied.
/// Every thread of the block calls this; one that is not `live` only keeps the barriers.
template <int Unroll, int Stages, class Tile, class T>
__device__ void add_staged(Tile& tile, const Panel<T, false>& a, const char* a_end, const Panel<T, false>& b,
                           const char* b_end, const GemmForm& form, const GemmTiling& tiling, char* shared,
                           Teammate mate, bool live) {
  const int depth = static_cast<int>(smaller<Index>(form.k, tiling.depth));
  const Index whole = form.k / depth;
  const int rest = static_cast<int>(form.k % depth);
  const StagedPanel<T> staged_a(a, tiling.a, static_cast<int>(smaller<Index>(form.m, tiling.rows())), depth);
  const StagedPanel<T> staged_b(b, tiling.b, static_cast<int>(smaller<Index>(form.n, tiling.cols())), depth);
  const auto slot = [&](Index stage) {
    return shared + static_cast<unsigned>(stage) % Stages * (tiling.a.bytes + tiling.b.bytes);
  };
  const auto fetch = [&](Index stage) {
    if (live && stage * depth < form.k) {
      const int length = rest == 0 || stage < whole ? depth : rest;
      staged_a.fetch(slot(stage), stage * depth, length, a_end, mate);
      staged_b.fetch(slot(stage) + tiling.a.bytes, stage * depth, length, b_end, mate);
    }
    commit_copies();
  };
  const auto multiply = [&](Index stage, int length) {
    await_copies<Stages - 2>();
    mate.barrier();
    fetch(stage + Stages - 1);
    if (live)
      tile.template add<Unroll>(staged_a.in(slot(stage)), staged_b.in(slot(stage) + tiling.a.bytes), length);
  };
#pragma unroll
  for (int stage = 0; stage < Stages - 1; ++stage) fetch(stage);
#pragma unroll 1
  for (Index stage = 0; stage < whole; ++stage) multiply(stage, depth);
  if (rest != 0) multiply(whole, rest);
}

template <class T, class Tile, int Unroll, int Stages, bool Ahead = false>
__device__ __forceinline__ void run_gemm(const GemmForm& form, const GemmTiling& tiling,
                                         const GemmData& data) {
  using Sum = SumOf<T>;
  extern __shared__ __align__(chunk_bytes) char block_shared[];

  const unsigned team = tiling.teams == 1 && tiling.tensor != 0 ? 0 : threadIdx.x / tiling.team_threads();
  const Teammate mate{threadIdx.x % tiling.team_threads(), static_cast<unsigned>(tiling.team_threads())};
  const unsigned worker = mate.rank / Tile::threads;
  Tile tile({static_cast<int>(worker % tiling.workers_m), static_cast<int>(worker / tiling.workers_m),
             tiling.workers_m, tiling.workers_n});
  char* const shared = block_shared + team * tiling.team_bytes;

  const Index first_task = data.first_tile + static_cast<Index>(blockIdx.x) * tiling.teams;
  const bool has_task = team < tiling.teams && first_task + team < data.tiles;
  const Task task(form, tiling, has_task ? first_task + team : first_task);
  await_earlier_work();
  const bool live = has_task && (form.masked == 0 || admits(data.mask, task.item));
  if ((Stages == 0 || (tiling.teams == 1 && tiling.tensor != 0)) && !live) return;

  const auto factor = [&](const Factor& given) {
    return form.factors_in_memory != 0 ? factor_value<T>(given, task.item)
                                       : number<Sum>(given.real, given.imag);
  };
  const Sum alpha = factor(data.alpha);
  const Sum beta = form.beta_is_zero != 0 ? Sum{} : factor(data.beta);
  const bool adds = form.k > 0 && (form.factors_in_memory == 0 || !equals(alpha, 0));
  const bool keeps = form.beta_is_zero == 0 && (form.factors_in_memory == 0 || !equals(beta, 0));

  const Operand<T> whole_c(data.c, form.c, task.item, form.m, form.n);
  const Piece<T> c = whole_c.piece.block(task.row, task.col, task.rows, task.cols);
  const Piece<T> z = form.in_place != 0 ? c
                                        : Operand<T>(data.z, form.z, task.item, form.m, form.n)
                                              .piece.block(task.row, task.col, task.rows, task.cols);
  __builtin_assume(__isGlobal(c.data) && __isGlobal(z.data));
  const StagedPanel<T> staged_c(panel_of(c, task.rows, false), tiling.c,
                                static_cast<int>(smaller<Index>(form.m, tiling.rows())),
                                static_cast<int>(smaller<Index>(form.n, tiling.cols())));
  const bool stages_c = Stages > 0 && tiling.stage_output != 0;
  const bool stages_z = stages_c && tiling.c_offset != 0;
  if (stages_z && live && keeps) staged_c.fetch(shared + tiling.c_offset, 0, task.cols, whole_c.end, mate);

  if (form.k > 0) {
    const Operand<T> a(data.a, form.a, task.item, form.m, form.k);
    const Operand<T> b(data.b, form.b, task.item, form.k, form.n);
    const auto rows = panel_of(a.piece.block(task.row, 0, task.rows, form.k), task.rows, a.conjugate);
    const auto cols =
        panel_of(b.piece.transposed().block(task.col, 0, task.cols, form.k), task.cols, b.conjugate);
    if constexpr (Stages > 0) {
      add_staged<Unroll, Stages>(tile, rows, a.end, cols, b.end, form, tiling, shared, mate, live && adds);
    } else if constexpr (Ahead) {
      if (adds) tile.template add_ahead<Unroll>(rows, cols, form.k);
    } else if (adds) {
      tile.template add<Unroll>(rows, cols, form.k);
    }
  }

  if (!stages_c) {
    if (live) finish(tile, task.rows, task.cols, adds, alpha, keeps, beta, z, c);
    return;
  }
  const Panel<T, true> held = staged_c.in(shared + tiling.c_offset);
  const auto in_shared = [&](int i, int j) -> T& {
    return const_cast<T*>(held.data)[i + j * tiling.c.pitch];
  };
  if (!stages_z) mate.barrier();  // the results take the operands' place
  if (live && stages_z) finish(tile, task.rows, task.cols, adds, alpha, keeps, beta, in_shared, in_shared);
  if (live && !stages_z) finish(tile, task.rows, task.cols, adds, alpha, keeps, beta, z, in_shared);
  mate.barrier();
  if (live) staged_c.store(shared + tiling.c_offset, task.cols, mate);
}

}  // namespace smalti::detail::cuda
