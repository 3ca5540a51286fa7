// Batched GEMM. A team of workers owns one tile of one item, and keeps it in registers along all of k.
// Small products are bound by memory bandwidth, so what counts is how many bytes are in flight: each
// operand is read once, either straight into the registers that multiply it or through shared memory.
//
// The precompiled kernel passes `form` and `tiling` as arguments. A specialised one passes constants, and
// the compiler then removes the index arithmetic and unrolls the loops. The code is the same.
#pragma once

#include "cuda/kernels/staging.cuh"

namespace smalti::detail::cuda {

/// What changes from call to call of one form.
struct GemmData {
  struct Items {
    const void* data;
    Index stride;
  };
  Items a, b, c;
  Factor alpha, beta;
  Index first_tile;  ///< Of this launch, counting through all items.
  Index tiles;       ///< Of all launches.
};

template <class T>
__device__ T* item_data(const GemmData::Items& items, const OperandForm& form, Index item) {
  Dense batch;
  batch.data = items.data;
  batch.item_stride = items.stride;
  batch.indirect = form.indirect != 0;
  T* data = detail::item_data<T>(batch, item);
  return form.aligned != 0 ? static_cast<T*>(__builtin_assume_aligned(data, chunk_bytes)) : data;
}

/// Adds a b to `tile`, with up to `Stages - 1` stages on their way while one is multiplied.
/// Every thread of the block calls this; one that is not `live` only keeps the barriers.
template <int Unroll, int Stages, class Tile, class T>
__device__ void add_staged(Tile& tile, const Panel<T, false>& a, const Panel<T, false>& b,
                           const GemmForm& form, const GemmTiling& tiling, char* shared, unsigned team,
                           Member member, bool live) {
  const int depth = static_cast<int>(smaller<Index>(form.k, tiling.depth));
  const Index whole = form.k / depth;
  const int rest = static_cast<int>(form.k % depth);
  const StagedPanel<T> staged_a(a, tiling.a, static_cast<int>(smaller<Index>(form.m, tiling.rows())), depth);
  const StagedPanel<T> staged_b(b, tiling.b, static_cast<int>(smaller<Index>(form.n, tiling.cols())), depth);
  const auto slot = [&](Index stage) {
    return shared +
           (static_cast<unsigned>(stage) % Stages * tiling.teams + team) * (tiling.a.bytes + tiling.b.bytes);
  };
  const auto fetch = [&](Index stage) {
    if (live && stage * depth < form.k) {
      const int length = rest == 0 || stage < whole ? depth : rest;
      staged_a.fetch(slot(stage), stage * depth, length, member);
      staged_b.fetch(slot(stage) + tiling.a.bytes, stage * depth, length, member);
    }
    commit_copies();
  };
  const auto multiply = [&](Index stage, int length) {
    await_copies<Stages - 2>();
    if (warp_size % member.size == 0) {
      __syncwarp();
    } else {
      __syncthreads();
    }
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

template <class T, class Tile, int Unroll, int Stages>
__device__ __forceinline__ void run_gemm(const GemmForm& form, const GemmTiling& tiling,
                                         const GemmData& data) {
  using Sum = SumOf<T>;
  extern __shared__ __align__(chunk_bytes) char shared[];

  const unsigned team = tiling.teams == 1 && tiling.tensor != 0 ? 0 : threadIdx.x / tiling.team_threads();
  const Member member{threadIdx.x % tiling.team_threads(), static_cast<unsigned>(tiling.team_threads())};
  const unsigned worker = member.rank / Tile::threads;
  Tile tile({static_cast<int>(worker % tiling.workers_m), static_cast<int>(worker / tiling.workers_m),
             tiling.workers_m, tiling.workers_n});

  const Index first_task = data.first_tile + static_cast<Index>(blockIdx.x) * tiling.teams;
  const bool owns_tile = team < tiling.teams && first_task + team < data.tiles;
  if (Stages == 0 && !owns_tile) return;
  unsigned long long item = owns_tile ? first_task + team : first_task;
  const auto take = [&item](Index extent, int tile_extent) -> Index {
    if (extent <= tile_extent) return 0;
    const unsigned long long tiles = divide_up(extent, tile_extent);
    const Index first = static_cast<Index>(item % tiles) * tile_extent;
    item /= tiles;
    return first;
  };
  const Index row = take(form.m, tiling.rows());
  const Index col = take(form.n, tiling.cols());
  const int rows = static_cast<int>(
      form.m % tiling.rows() == 0 ? tiling.rows() : smaller<Index>(form.m - row, tiling.rows()));
  const int cols = static_cast<int>(
      form.n % tiling.cols() == 0 ? tiling.cols() : smaller<Index>(form.n - col, tiling.cols()));

  const auto factor = [&](const Factor& given) {
    return form.factors_in_memory != 0 ? factor_value<T>(given, item) : number<Sum>(given.real, given.imag);
  };
  const Sum alpha = factor(data.alpha);
  const Sum beta = form.beta_is_zero != 0 ? Sum{} : factor(data.beta);
  const bool adds = form.k > 0 && (form.factors_in_memory == 0 || !equals(alpha, 0));
  T* const c = item_data<T>(data.c, form.c, item) + row * form.c.row_stride + col * form.c.col_stride;
  __builtin_assume(__isGlobal(c));

  if (form.k > 0) {
    const Panel<T, false> a{item_data<T>(data.a, form.a, item) + row * form.a.row_stride, form.a.row_stride,
                            form.a.col_stride, rows, form.a.conjugate != 0};
    const Panel<T, false> b{item_data<T>(data.b, form.b, item) + col * form.b.col_stride, form.b.col_stride,
                            form.b.row_stride, cols, form.b.conjugate != 0};
    if constexpr (Stages > 0) {
      add_staged<Unroll, Stages>(tile, a, b, form, tiling, shared, team, member, owns_tile && adds);
    } else if (adds) {
      tile.template add<Unroll>(a, b, form.k);
    }
  }

  // Two passes, so that the loads of c do not wait behind stores that might alias them.
  const auto for_each_result = [&](const auto& visit) {
    if (!owns_tile) return;
    tile.for_each([&](int i, int j, Sum& value) {
      if (i < rows && j < cols) visit(i * form.c.row_stride + j * form.c.col_stride, value);
    });
  };
  for_each_result([&](Index at, Sum& value) { value = update(adds, alpha, value, beta, c + at); });
  if (Stages == 0 || tiling.gather_output == 0) {
    return for_each_result([&](Index at, const Sum& value) { c[at] = T(value); });
  }
  const int size = static_cast<int>(form.m * form.n);
  T* const block_c = item_data<T>(data.c, form.c, first_task);
  T* const results = reinterpret_cast<T*>(shared + offset_in_chunk(block_c));
  __syncthreads();
  for_each_result(
      [&](Index at, const Sum& value) { results[team * size + static_cast<int>(at)] = T(value); });
  __syncthreads();
  store_contiguous(block_c, results,
                   size * static_cast<int>(smaller<Index>(tiling.teams, data.tiles - first_task)),
                   tiling.threads());
}

}  // namespace smalti::detail::cuda
