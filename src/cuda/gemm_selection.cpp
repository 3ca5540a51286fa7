#include "cuda/gemm_selection.hpp"

#include <algorithm>

namespace smalti::detail::cuda {
namespace {

ScalarType type_of(const GemmForm& form) { return static_cast<ScalarType>(form.type); }

/// Workers of the given atoms in blocks of `general_threads`, reading straight from global memory.
GemmTiling direct_tiling(const GemmForm& form, Atoms atoms) {
  GemmTiling t{};
  t.tensor = static_cast<int>(form.tensor);
  t.atoms_m = atoms.m;
  t.atoms_n = atoms.n;
  t.workers_m = t.workers_n = 1;
  if (t.tensor == 0) {
    t.workers_m = static_cast<int>(smaller<Index>(divide_up(form.m, atoms.m), 16));
    t.workers_n = static_cast<int>(smaller<Index>(divide_up(form.n, atoms.n), general_threads / t.workers_m));
  }
  t.teams = general_threads / t.team_threads();
  t.unroll = 16;
  t.resident = 1;
  return t;
}

struct Split {
  int atoms;
  int workers;
};

/// The ways to cover one side with little waste, in tiles of at most `longest` elements.
std::vector<Split> splits_of(Index extent, int atom, int most_atoms, int longest) {
  std::vector<Split> splits;
  const Index fewest_tiles = divide_up(extent, longest);
  for (Index tiles = fewest_tiles; tiles <= (extent > 48 ? 3 * fewest_tiles : 1); tiles += fewest_tiles) {
    const auto needed = static_cast<int>(divide_up(divide_up(extent, tiles), atom));
    for (int atoms = 1; atoms <= smaller(most_atoms, needed); ++atoms) {
      const int workers = divide_up(needed, atoms);
      if (divide_up(needed, workers) == atoms) splits.push_back({atoms, workers});
    }
  }
  return splits;
}

/// The registers that a thread should get by without spilling.
int registers_for(const GemmForm& form, const GemmTiling& t) {
  const int widening = t.tensor != 0 && is_single_type(type_of(form)) ? 2 : 1;
  const int words = larger(1, static_cast<int>(size_of(type_of(form))) / 4) * widening;
  const int sums = t.atoms_m * t.atoms_n * (t.tensor != 0 ? 4 : 1) * words;
  const int operands = (t.atoms_m * (t.tensor != 0 ? 2 : 1) + t.atoms_n) * words;
  const bool pipelined = t.tensor != 0 && t.stages != 0 && t.depth < form.k;
  const int copies_of_operands =
      t.stages == 0 ? smaller(t.unroll, t.tensor != 0 ? 6 : 4) : (pipelined ? 2 : 1);
  // The compiler keeps the addresses of each copy of a stage from one stage to the next.
  const int copies =
      (t.rows() + t.cols()) * t.depth * words / widening * 4 / (chunk_bytes * t.team_threads());
  const int for_copies = pipelined ? larger(20, copies * 5) : 0;
  const int addresses =
      (form.beta_is_zero != 0 ? 28 : 36) + for_copies + (t.tensor != 0 && t.stages == 0 ? 20 : 0);
  const int least = t.tensor != 0 && words > 1 ? least_tensor_registers : 32;
  return round_up(larger(sums + operands * copies_of_operands + addresses, least), 8);
}

/// Completes a tiling, and keeps it if it can launch.
void consider(GemmTiling t, const GemmForm& form, const DeviceLimits& limits,
              std::vector<GemmTiling>& found) {
  const Index along_k = t.stages == 0 ? form.k : smaller<Index>(form.k, t.depth);
  const int most_steps = t.tensor != 0 || t.stages == 0 ? 8 : 16;
  t.unroll = static_cast<int>(std::clamp<Index>(divide_up(along_k, step_depth(form)), 1, most_steps));
  const int registers = registers_for(form, t);
  const std::optional<GemmTiling> laid = lay_out(t, form, limits);
  if (!laid || registers > 200) return;
  t = *laid;
  t.resident = resident_blocks(t, registers, limits);
  if (t.resident > 0) found.push_back(t);
}

void consider_each_staging(GemmTiling t, const GemmForm& form, const DeviceLimits& limits,
                           std::vector<GemmTiling>& found) {
  consider(t, form, limits, found);
  for (const int depth : {256, 32, 16}) {
    if (depth < 256 && form.k <= depth + depth / 2) break;
    t.depth = static_cast<int>(smaller<Index>(depth, round_up(form.k, 8)));
    t.stages = depth == 16 ? 3 : 2;
    for (t.stage_output = 0; t.stage_output <= 1; ++t.stage_output) consider(t, form, limits, found);
  }
}

/// Tiny items leave one choice that matters: a thread for each row, with just enough columns that the
/// resident threads keep the memory busy. Staging pays once they would read partial sectors again and again.
std::vector<GemmTiling> tiny_tilings(const GemmForm& form, const DeviceLimits& limits) {
  if (form.tensor != 0 || form.m > 16 || form.m * form.n > 64 || form.k > 8) return {};
  constexpr Index bytes_per_thread = 36;
  const Index bytes = size_of(type_of(form)) *
                      ((form.m + form.n) * form.k + form.m * form.n * (form.beta_is_zero != 0 ? 1 : 2));
  const Index workers = std::clamp<Index>(bytes / (form.m * bytes_per_thread), 1, form.n);
  GemmTiling t{};
  t.atoms_m = 1;
  t.atoms_n = static_cast<int>(smaller<Index>(divide_up(form.n, workers), 8));
  t.workers_m = static_cast<int>(form.m);
  t.workers_n = static_cast<int>(divide_up(form.n, t.atoms_n));
  t.teams = 128 / t.team_threads();
  std::vector<GemmTiling> found;
  const bool rereads = form.n > 1 || (is_complex_type(type_of(form)) && form.a.row_stride != 1);
  if (rereads && (form.k > 4 || size_of(type_of(form)) == 16)) {
    GemmTiling staged = t;
    staged.stages = 2;
    staged.depth = 8;
    consider(staged, form, limits, found);
  }
  consider(t, form, limits, found);
  return found;
}

}  // namespace

GemmTiling general_tiling(const GemmForm& form) {
  const bool tensor = form.tensor != 0;
  const bool large = smaller(form.m, form.n) > (tensor ? 16 : 3) && form.few_items == 0;
  return direct_tiling(form, (tensor ? general_tensor_atoms : general_thread_atoms)[large ? 1 : 0]);
}

bool suits_tiled_kernel(const GemmForm& form) {
  return smaller(form.m, form.n) > (form.tensor != 0 ? 32 : 16) && form.k > 8 && form.few_items == 0;
}

std::vector<GemmTiling> candidate_tilings(const GemmForm& form, const DeviceLimits& limits) {
  const bool tensor = form.tensor != 0;
  const int longest_m = form.n <= 32 ? 256 : 128;
  const int longest_n = form.m <= 32 ? 256 : 128;
  std::vector<GemmTiling> found;
  for (const Split rows : splits_of(form.m, tensor ? 16 : 1, tensor ? 4 : 8, longest_m)) {
    for (const Split cols : splits_of(form.n, tensor ? 8 : 1, tensor ? 8 : 12, longest_n)) {
      GemmTiling t{};
      t.tensor = tensor ? 1 : 0;
      t.atoms_m = rows.atoms;
      t.atoms_n = cols.atoms;
      t.workers_m = rows.workers;
      t.workers_n = cols.workers;
      if (t.team_threads() > 512) continue;
      t.teams = larger(1, 128 / t.team_threads());
      consider_each_staging(t, form, limits, found);
      if (t.teams == 1) continue;
      t.teams = 256 / t.team_threads();
      consider_each_staging(t, form, limits, found);
    }
  }
  return found;
}

std::vector<GemmTiling> special_tilings(const GemmForm& form, const DeviceLimits& limits) {
  // With few items, the smallest workers finish soonest.
  if (form.few_items != 0) return {direct_tiling(form, {1, 1})};
  if (const std::vector<GemmTiling> tiny = tiny_tilings(form, limits); !tiny.empty()) return {tiny.front()};
  std::vector<std::pair<double, GemmTiling>> ranked;
  for (const GemmTiling& t : candidate_tilings(form, limits))
    ranked.emplace_back(estimated_cycles(form, t), t);
  if (ranked.empty()) return {general_tiling(form)};
  const auto last = ranked.begin() + smaller<Index>(3, std::ssize(ranked));
  std::ranges::partial_sort(ranked, last, {}, &std::pair<double, GemmTiling>::first);
  std::vector<GemmTiling> best;
  for (auto one = ranked.begin(); one != last; ++one) best.push_back(one->second);
  return best;
}

}  // namespace smalti::detail::cuda
