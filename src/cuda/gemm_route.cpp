#include "cuda/gemm_route.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "backend/blas_layout.hpp"

namespace smalti::detail::cuda {
namespace {

/// The shortest sum of a GEMV that is worth several blocks.
constexpr Index least_deep_gemv = 4096;

/// A few items of so few rows that a tile would be nearly empty. GEMV gives each row a block of its own.
bool has_lone_rows(const GemmProblem& p, const DeviceLimits& limits) {
  return p.c.cols == 1 && p.c.rows <= 4 && p.c.count <= 2 * Index{limits.multiprocessors} &&
         p.a.cols >= least_deep_gemv && p.a.cols <= 12'000 + 100 * p.c.count * p.c.rows;
}

int floor_log2(Index n) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(larger<Index>(n, 1)))) - 1;
}

/// cuBLAS has no masks or factors for each item, and promises nothing of an alpha that turns out to be 0.
bool vendor_can(const GemmProblem& p) {
  if (p.mask.bytes != 0 || p.alpha.in_memory || p.beta.in_memory || p.c.count > INT_MAX || p.a.cols == 0)
    return false;
  if (!blas_layout(p.a) || !blas_layout(p.b) || !is_column_major(p.c) || !is_column_major(p.z)) return false;
  if (p.a.indirect || p.b.indirect || p.c.indirect) {
    // The host cannot see how these items are aligned, and cuBLAS needs more than the other types promise.
    return p.a.indirect && p.b.indirect && p.c.indirect &&
           (p.type == ScalarType::f32 || p.type == ScalarType::f64);
  }
  const Index size = size_of(p.type);
  return std::ranges::all_of(std::initializer_list{&p.a, &p.b, &p.z, &p.c}, [&](const Dense* x) {
    return x->item_stride >= 0 && reinterpret_cast<std::uintptr_t>(x->data) % size == 0;
  });
}

}  // namespace

bool suits_vendor(const GemmProblem& p) {
  const Index m = p.c.rows;
  const Index n = p.c.cols;
  const Index k = p.a.cols;

  const bool large =
      (smaller(m, n) > 128 && k >= 64) || (smaller(m, n) >= 32 && larger(m, n) > 256 && k >= 512);
  const bool large_gemv =
      n == 1 && p.c.count * m * k * size_of(p.type) >= 32 << 20 &&
      (p.type == ScalarType::f16 ? m * k > 16384 : p.c.count == 1 && smaller(m, k) >= 1024);
  // With TF32, cuBLAS would need the items of a pointer array to be aligned to 16 bytes.
  const bool rounds = p.tf32 && !p.c.indirect && is_single_type(p.type) && std::min({m, n, k}) >= 64;
  return (large || large_gemv || rounds) && vendor_can(p);
}

int deep_parts(const GemmProblem& p, const DeviceLimits& limits) {
  // The shortest sums that repay one, two and three waves of blocks.
  constexpr std::array<Index, 3> least_depths{64, 512, 1536};
  const Index k = p.a.cols;
  if (k < (p.c.cols == 1 ? least_deep_gemv : least_depths[0]) || is_mixed(p)) return 0;
  if (has_lone_rows(p, limits)) return 0;
  const Index tiles = even_tiles(p.c, deep_tile_side).count;
  const Index resident = 2 * Index{limits.multiprocessors};
  if (tiles > resident) {
    const Index wave = (tiles - 1) / resident;
    // It multiplies floats as doubles.
    const bool slow = is_single_type(p.type) && !limits.fast_doubles;
    return !slow && p.c.cols > 1 && wave < std::ssize(least_depths) && k >= least_depths.at(wave) ? 1 : 0;
  }
  // To join blocks costs as much as some hundred terms, and then more for each of them.
  if (k < 768) return 1;
  return static_cast<int>(std::min({resident / tiles, k / 256, static_cast<Index>(std::sqrt(k) / 2)}));
}

bool uses_tensor_cores(const GemmProblem& p, const DeviceLimits& limits) {
  const Index m = p.c.rows;
  const Index n = p.c.cols;
  const Index k = p.a.cols;
  // Where few threads would each run along all of k, a warp's longer steps pay even for a sliver of a tile.
  const bool waits = n > 1 && k >= 24 && p.c.count * m * n <= 256 * Index{limits.multiprocessors};
  if (is_single_type(p.type)) return limits.fast_doubles && ((smaller(m, n) >= 8 && k >= 12) || waits);
  return is_mixed(p) || (k > 2 && n > 1 && larger(m, n) > (p.type == ScalarType::f16 ? 7 : 4));
}

bool suits_gemv(const GemmProblem& p) {
  const bool many_small = p.c.count >= 1024 && p.c.rows >= 8 && p.c.rows * p.a.cols <= 16384;
  return p.c.cols == 1 && p.a.cols >= 16 && !many_small && !is_mixed(p);
}

GemvTiling gemv_tiling(const GemmProblem& p, const DeviceLimits& limits) {
  const Index rows = p.c.count * p.c.rows;
  const Index k = p.a.cols;
  const Index size = size_of(p.type);
  const bool along_k =
      magnitude(p.a.col_stride) < magnitude(p.a.row_stride) || p.c.rows == 1 || has_lone_rows(p, limits);
  // Along k, a row's threads must read whole sectors. Across rows, splitting keeps a block's work short,
  // which evens out the end of the launch.
  const int for_memory = along_k ? std::clamp(floor_log2(k / 16), floor_log2(32 / size), warp_bits)
                                 : std::min(floor_log2(k / 32), 3);
  const Index resident = Index{limits.multiprocessors} * limits.threads_per_multiprocessor;
  const int for_occupancy = std::min(floor_log2(resident / rows), floor_log2(k / 4));
  const int most = along_k ? gemv_thread_bits : gemv_thread_bits - floor_log2(smaller(64 / size, p.c.rows));

  return {along_k, std::clamp(std::max(for_memory, for_occupancy), 0, most)};
}

}  // namespace smalti::detail::cuda
