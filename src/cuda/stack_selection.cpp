#include "cuda/stack_selection.hpp"

#include <algorithm>
#include <cmath>

namespace smalti::detail::cuda {
namespace {

int uses_tensor_cores(ScalarType type, const DeviceLimits& limits) {
  return !is_single_type(type) || limits.fast_doubles;
}

/// Warps, and atoms for each, that cover one side of a block, or an even part of it.
struct Cover {
  int warps, atoms;
};

std::vector<Cover> covers(Index extent, int atom, int most_atoms) {
  std::vector<Cover> found;
  const Index longest = 256 / atom;
  const Index whole = divide_up(extent, atom);
  const Index least_tiles = divide_up(whole, longest);
  for (const Index tiles : {least_tiles, 2 * least_tiles, 4 * least_tiles}) {
    const auto needed = static_cast<int>(divide_up(whole, tiles));
    if (tiles > least_tiles && needed * atom < 32) break;
    for (int atoms = smaller(needed, most_atoms); atoms >= 1; --atoms) {
      const int warps = divide_up(needed, atoms);
      if (atoms == divide_up(needed, warps)) found.push_back({warps, atoms});
    }
  }
  return found;
}

/// The registers that a thread should be given.
int registers_for(const StackTiling& s, const GemmForm& form) {
  const GemmTiling& t = s.tile;
  const int words = is_complex_type(static_cast<ScalarType>(form.type)) ? 4 : 2;
  const int steps = t.stages != 0 ? 2 : s.entries * smaller(t.unroll, static_cast<int>(divide_up(form.k, 4)));
  const int fragments = (form.m > 8 ? 2 : 1) * t.atoms_m + t.atoms_n;
  return 32 + words * (4 * t.atoms_m * t.atoms_n + smaller(steps * fragments, 32));
}

/// Cycles of a multiprocessor for each entry, roughly.
double estimated_cycles(const StackTiling& s, const GemmForm& form) {
  const GemmTiling& t = s.tile;
  const auto size = static_cast<double>(size_of(static_cast<ScalarType>(form.type)));
  const auto k = static_cast<double>(form.k);
  const auto down = static_cast<double>(divide_up(form.m, t.rows()));
  const auto across = static_cast<double>(divide_up(form.n, t.cols()));
  const double steps = std::ceil(k / 4) * down * across * t.workers_m * t.workers_n;
  const double arithmetic =
      steps * t.atoms_m * t.atoms_n * 4 * (is_complex_type(static_cast<ScalarType>(form.type)) ? 4 : 1);
  const double cache =
      (static_cast<double>(form.m) * across + static_cast<double>(form.n) * down) * k * size / 24;
  const double loads = steps * (2 * t.atoms_m + t.atoms_n) * size / 4 * (t.stages != 0 ? 1 : 2);
  const double latency = 40.0 * steps / t.resident / t.threads() * warp_size;
  return std::pow(std::pow(arithmetic, 3) + std::pow(cache, 3) + std::pow(loads, 3) + std::pow(latency, 3),
                  1.0 / 3);
}

}  // namespace

std::vector<StackTiling> stack_candidates(const StackForm& form, const DeviceLimits& limits) {
  const GemmForm& f = form.product;
  const int steps = static_cast<int>(smaller<Index>(divide_up(f.k, 4), 256));
  std::vector<StackTiling> found;
  const auto add = [&](StackTiling s) {
    GemmTiling& t = s.tile;
    const int warps = t.workers_m * t.workers_n;
    t.teams = t.stages != 0 && warps > 1 ? 1 : larger(1, 4 / warps);
    t.resident = 1;
    if (warps > 16 || !lay_out(s, form, limits).empty()) return;
    t.resident = resident_blocks(t, larger(least_tensor_registers, round_up(registers_for(s, f), 8)), limits);
    s.tasks = 2 * t.resident * t.teams;
    if (t.resident > 0) found.push_back(s);
  };
  const int tensor = uses_tensor_cores(static_cast<ScalarType>(f.type), limits);
  for (const Cover& down : covers(f.m, 16, 4)) {
    for (const Cover& across : covers(f.n, 8, 8)) {
      const auto tiling = [&](int unroll, int entries, int stages, int depth) {
        return StackTiling{{1, down.atoms, across.atoms, down.warps, across.warps, 1, unroll, stages, depth},
                           tensor,
                           entries,
                           1};
      };
      const int loads = steps * (2 * down.atoms + across.atoms);
      for (int entries = 1; entries <= 8 && (entries == 1 || entries * loads <= 48); entries *= 2)
        add(tiling(steps <= 8 ? steps : 4, entries, 0, 4));
      int last = 0;
      for (const int most : {4, 8, 16}) {
        const int depth = divide_up(steps, divide_up(steps, most));
        for (int stages = 2; stages <= 3 && depth != last; ++stages) add(tiling(depth, 1, stages, 4 * depth));
        last = depth;
      }
    }
  }
  std::ranges::stable_sort(found, {}, [&](const StackTiling& s) { return estimated_cycles(s, f); });
  return found;
}

StackTiling stack_tiling(const StackForm& form, const DeviceLimits& limits) {
  StackTiling tiling = tiling_of(form.tuned);
  if (form.tuned.given != 0 && lay_out(tiling, form, limits).empty()) return tiling;
  return stack_candidates(form, limits).front();
}

GemmTiling general_stack_tile(const StackProblem& p) {
  const bool small = p.stack.shape.m <= 16 && p.stack.shape.n <= 16;
  GemmTiling t{1, small ? 1 : 2,      small ? 2 : general_stack_atoms_n(is_complex_type(p.type)), 1,
               1, general_stack_teams};
  t.shared_bytes = general_stack_teams * address_bytes_per_warp;
  return t;
}

StackTiling mixed_stack_tiling(const StackProblem& p, const DeviceLimits& limits) {
  return {general_stack_tile(p), uses_tensor_cores(p.type, limits), 1, 64};
}

int segment_length(const StackProblem& p, const StackTiling& tiling, const DeviceLimits& limits) {
  const auto [m, n, k] = p.stack.shape;
  const Index tiles = p.stack.mixed ? 1 : divide_up(m, tiling.tile.rows()) * divide_up(n, tiling.tile.cols());
  const Index segments = divide_up(Index{tiling.tasks} * limits.multiprocessors, tiles);
  // Handing a run on takes about as long as reading this many elements.
  constexpr Index hand_over = 4096;
  const Index least = p.stack.order == StackOrder::free ? 1 : hand_over / ((m + n) * k);
  return static_cast<int>(std::clamp<Index>(larger(least, divide_up(p.stack.count, segments)), 1, warp_size));
}

}  // namespace smalti::detail::cuda
