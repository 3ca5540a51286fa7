#include "cuda/stack_selection.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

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
  const int sums = words * 4 * t.atoms_m * t.atoms_n;
  if (t.stages != 0) return 32 + sums + words * smaller(steps * fragments, 32);
  // Room for all of an entry's loads at once is worth more than further warps.
  return smaller(256, 40 + sums + words * steps * fragments * 3 / 2);
}

/// Cycles of a multiprocessor for each entry. The constants were fitted to staged tilings on an H100.
double estimated_cycles(const StackTiling& s, const GemmForm& form) {
  const GemmTiling& t = s.tile;
  const auto type = static_cast<ScalarType>(form.type);
  const auto size = static_cast<double>(size_of(type));
  const auto k = static_cast<double>(form.k);
  const auto down = static_cast<double>(divide_up(form.m, t.rows()));
  const auto across = static_cast<double>(divide_up(form.n, t.cols()));
  const double warps = down * across * t.workers_m * t.workers_n;
  const double steps = std::ceil(k / 4) * warps;
  const double arithmetic = steps * t.atoms_m * t.atoms_n * (is_complex_type(type) ? 16 : 4);
  const double cache =
      (static_cast<double>(form.m) * across + static_cast<double>(form.n) * down) * k * size / 12;
  const double loads = steps * (2 * t.atoms_m + t.atoms_n) * size * (t.stages != 0 ? 0.375 : 0.75) +
                       (t.stages != 0 ? 80 * warps * std::ceil(k / t.depth) : 0);
  const double teams = t.resident * t.teams;
  return std::hypot(arithmetic, cache, loads) *
         (1 + 4 / (teams * t.workers_m * t.workers_n) + 0.2 / (teams * larger(1, t.stages - 1)));
}

/// Lower is better. A block that one warp can hold is fastest straight from memory, and any other through
/// shared memory.
auto rank_of(const StackTiling& s, const GemmForm& form) {
  const GemmTiling& t = s.tile;
  constexpr Index most_atoms = 18;
  constexpr Index most_loads = 16;  // for which a second entry in flight gains more than its registers cost
  const Index parts = is_complex_type(static_cast<ScalarType>(form.type)) ? 2 : 1;
  if (divide_up(form.m, 16) * divide_up(form.n, 8) > most_atoms / parts)
    return std::tuple(t.stages == 0, 0, false, estimated_cycles(s, form));
  const int entries = divide_up(form.k, 4) * (2 * t.atoms_m + t.atoms_n) <= most_loads ? 2 : 1;
  const auto tiles = static_cast<int>(divide_up(form.m, t.rows()) * divide_up(form.n, t.cols()));
  // With few rows, a is cheap to load twice, and the loads of b are the long chain.
  const int warps = form.m <= 8 && form.n > 8 && form.k >= 16 ? 2 : 1;
  return std::tuple(t.stages != 0, magnitude(tiles * t.workers_m * t.workers_n - warps), s.entries != entries,
                    estimated_cycles(s, form));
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
    // One wave of tasks adds to c least often. More even out the end where few teams are resident, and
    // entries take long.
    const int teams = t.resident * t.teams;
    const bool brief = t.stages == 0 && (f.m + f.n) * f.k < 1400;
    s.tasks = teams * (teams >= 12 || (brief && teams >= 8) ? 1 : teams > 4 ? 2 : 4);
    // Where a block of c outweighs an entry's operands, it pays to leave warps idle for longer segments.
    if (t.stages == 0 && f.m * f.n > (f.m + f.n) * f.k)
      s.tasks = smaller(s.tasks, t.atoms_m * t.atoms_n > 1 ? 8 : 16);
    if (t.resident > 0) found.push_back(s);
  };
  const int tensor = uses_tensor_cores(static_cast<ScalarType>(f.type), limits);
  for (const Cover& down : covers(f.m, 16, 6)) {
    for (const Cover& across : covers(f.n, 8, 8)) {
      const auto tiling = [&](int unroll, int entries, int stages, int depth) {
        return StackTiling{{1, down.atoms, across.atoms, down.warps, across.warps, 1, unroll, stages, depth},
                           tensor,
                           entries,
                           1};
      };
      const int loads = steps * (2 * down.atoms + across.atoms);
      for (int entries = 1; entries <= 4 && (entries == 1 || entries * loads <= 48); entries *= 2)
        add(tiling(steps <= 8 ? steps : 4, entries, 0, 4));
      if ((f.m + f.n) * f.k < 500) continue;  // staging would take longer than loading
      int last = 0;
      for (const int most : {4, 8, 16}) {
        const int depth = divide_up(steps, divide_up(steps, most));
        for (int stages = 2; stages <= 3 && depth != last; ++stages) add(tiling(depth, 1, stages, 4 * depth));
        last = depth;
      }
    }
  }
  std::ranges::stable_sort(found, {}, [&](const StackTiling& s) { return rank_of(s, f); });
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
  return {general_stack_tile(p), uses_tensor_cores(p.type, limits), 1, 16};
}

Index segment_length(const StackProblem& p, const StackTiling& tiling, const DeviceLimits& limits) {
  const auto [m, n, k] = p.stack.shape;
  const Index tiles = p.stack.mixed ? 1 : divide_up(m, tiling.tile.rows()) * divide_up(n, tiling.tile.cols());
  const auto length_for = [&](Index tasks) {
    return divide_up(p.stack.count, divide_up(tasks * limits.multiprocessors, tiles));
  };
  // Past a batch, longer segments save no additions to c, so they no longer justify idle warps.
  const int busy = larger(tiling.tasks, tiling.tile.resident * tiling.tile.teams);
  const Index length = larger(smaller<Index>(length_for(tiling.tasks), warp_size), length_for(busy));
  if (p.stack.order == StackOrder::free) return length;
  constexpr Index most_carried_bytes = 32 << 20;
  return larger(length, divide_up(p.stack.count, 1 + most_carried_bytes / size_of(p.type) / (m * n)));
}

}  // namespace smalti::detail::cuda
