// From a problem to its form, and from a form and a tiling to shared memory and source.
#include <algorithm>
#include <cstdint>

#include "cuda/gemm_route.hpp"
#include "cuda/gemm_selection.hpp"
#include "cuda/jit/source.hpp"

namespace smalti::detail::cuda {
namespace {

OperandForm operand_form(const Dense& a, ScalarType type) {
  const auto starts = reinterpret_cast<std::uintptr_t>(a.data) | a.item_stride * size_of(type);
  Index alignment = alignment_of(type);
  for (const Index wider : {size_of(type), Index{chunk_bytes}}) {
    if (!a.indirect && starts % wider == 0) alignment = wider;
  }
  return {a.row_stride, a.col_stride, a.indirect, a.conjugate, alignment};
}

/// An operand of `extent` lines of `length`, of which a tile takes `tile_lines`. The lines of c are its rows.
struct Side {
  Index extent;
  Index length;
  int tile_lines;
  Index line_stride;
  Index k_stride;
  Index alignment;
};

std::optional<Staging> stage(const Side& side, const GemmForm& form, int depth) {
  const auto type = static_cast<ScalarType>(form.type);
  const int size = static_cast<int>(size_of(type));
  const int per_chunk = chunk_bytes / size;
  const bool along_k = side.k_stride == 1 && (side.line_stride != 1 || side.extent == 1);
  if (!along_k && side.line_stride != 1) return std::nullopt;

  const int lines = static_cast<int>(smaller<Index>(side.extent, side.tile_lines));
  const int length = along_k ? depth : lines;
  const Index stride = along_k ? side.line_stride : side.k_stride;
  // Neighbouring runs should start in different banks: ideally an odd multiple of `spread` apart.
  const int spread = form.tensor != 0 && !along_k ? bank_spread(size) : larger(4, per_chunk);
  // Short runs lose more by being copied apart than by sharing banks. Where each element is a chunk, long
  // ones lose nothing.
  const bool needs_padding = per_chunk == 1 && length > 16
                                 ? length % (2 * spread) != spread
                                 : length % (2 * spread) == 0 && length * size > 2 * chunk_bytes;
  const bool one_run = length == (along_k ? side.length : side.extent) && stride == length && !needs_padding;
  const bool tiles_aligned =
      (side.extent <= side.tile_lines || side.tile_lines * side.line_stride % per_chunk == 0) &&
      (side.length <= depth || depth * side.k_stride % per_chunk == 0);
  const bool aligned = side.alignment == chunk_bytes && tiles_aligned && (one_run || stride % per_chunk == 0);

  int pitch = length;
  if (!one_run) {
    const int slack = aligned ? 0 : larger(1, per_chunk - (is_complex_type(type) ? 0 : 1));
    const int remainder = static_cast<int>(stride & (per_chunk - 1));
    pitch = spread + remainder;
    while (pitch < length + slack) pitch += 2 * spread;
  }
  // Workers read the whole tile, even where the operand ends sooner.
  const int elements =
      along_k ? (side.tile_lines - 1) * pitch + depth : (depth - 1) * pitch + side.tile_lines;
  return Staging{along_k, one_run,
                 aligned, smaller(size, static_cast<int>(side.alignment)),
                 pitch,   round_up(elements * size, chunk_bytes) + (aligned ? 0 : chunk_bytes)};
}

}  // namespace

GemmForm form_of(const GemmProblem& p, const DeviceLimits& limits) {
  const Dense& c = p.c;
  const Index warp_tiles = c.count * divide_up(c.rows, 32) * divide_up(c.cols, 32);
  return {static_cast<Index>(p.type),
          c.rows,
          c.cols,
          p.a.cols,
          operand_form(p.a, p.type),
          operand_form(p.b, p.type),
          operand_form(p.z, p.type),
          operand_form(c, p.type),
          is_in_place(p),
          p.mask.bytes != 0,
          p.alpha.in_memory || p.beta.in_memory,
          is_known(p.beta, 0),
          uses_tensor_cores(p, limits),
          warp_tiles < 4 * Index{limits.multiprocessors}};
}

int resident_blocks(const GemmTiling& t, int registers, const DeviceLimits& limits) {
  constexpr int most_blocks = 16;               // the least that any supported device allows
  constexpr int reserved_shared_bytes = 1024;   // for each block
  constexpr int registers_per_quarter = 16384;  // each quarter of a multiprocessor has its own
  const int warps = 4 * (registers_per_quarter / (registers * warp_size));
  return std::min({most_blocks, limits.threads_per_multiprocessor / t.threads(),
                   warps * warp_size / t.threads(),
                   limits.shared_bytes_per_multiprocessor / (t.shared_bytes + reserved_shared_bytes)});
}

std::optional<GemmTiling> lay_out(GemmTiling t, const GemmForm& form, const DeviceLimits& limits) {
  constexpr int most_threads = 1024;
  if (t.threads() > most_threads) return std::nullopt;
  if (t.stages == 0) return t.stage_output == 0 ? std::optional(t) : std::nullopt;
  if (form.k == 0) return std::nullopt;

  const int depth = static_cast<int>(smaller<Index>(form.k, t.depth));
  const auto a =
      stage({form.m, form.k, t.rows(), form.a.row_stride, form.a.col_stride, form.a.alignment}, form, depth);
  const auto b =
      stage({form.n, form.k, t.cols(), form.b.col_stride, form.b.row_stride, form.b.alignment}, form, depth);
  if (!a || !b) return std::nullopt;
  t.a = *a;
  t.b = *b;
  t.team_bytes = static_cast<int>(smaller<Index>(t.stages, divide_up(form.k, depth))) * (a->bytes + b->bytes);
  if (t.stage_output != 0) {
    const auto c = stage({form.m, form.n, t.rows(), form.c.row_stride, form.c.col_stride, form.c.alignment},
                         form, static_cast<int>(smaller<Index>(form.n, t.cols())));
    if (!c || c->along_k != 0) return std::nullopt;
    t.c = *c;
    t.c_offset = form.in_place != 0 && form.beta_is_zero == 0 ? t.team_bytes : 0;
    t.team_bytes = larger(t.team_bytes, t.c_offset + c->bytes);
  }
  const bool teams_share_banks = t.team_threads() < warp_size && t.team_bytes % (2 * chunk_bytes) == 0;
  if (teams_share_banks) t.team_bytes += chunk_bytes;
  if (Index{t.teams} * t.team_bytes > limits.shared_bytes_per_block) return std::nullopt;
  t.shared_bytes = t.teams * t.team_bytes;
  return t;
}

std::string gemm_source(const GemmForm& form, const GemmTiling& t) {
  return kernel_source(
      "gemm.cuh", gemm_kernel_name, "GemmData", form, t,
      message("run_gemm<T, ", t.tensor != 0 ? "TensorTile" : "ThreadTile",
              "<T, tiling.atoms_m, tiling.atoms_n>, tiling.unroll, tiling.stages>(form, tiling, data);"));
}

}  // namespace smalti::detail::cuda
