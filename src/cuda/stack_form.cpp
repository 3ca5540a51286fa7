// From a stack to its form, and from a form and a tiling to parameters, shared memory and source.
#include <cstdint>

#include "cuda/jit/source.hpp"
#include "cuda/stack_selection.hpp"

namespace smalti::detail::cuda {
namespace {

struct Parameter {
  const char* name;
  int* value;
  int least, most;
};

std::array<Parameter, 12> parameters_in(StackTiling& s) {
  GemmTiling& t = s.tile;
  return {{{"tensor", &s.tensor, 0, 1},
           {"atoms_m", &t.atoms_m, 1, 8},
           {"atoms_n", &t.atoms_n, 1, 16},
           {"warps_m", &t.workers_m, 1, 32},
           {"warps_n", &t.workers_n, 1, 32},
           {"teams", &t.teams, 1, 32},
           {"unroll", &t.unroll, 1, 32},
           {"entries", &s.entries, 1, 16},
           {"stages", &t.stages, 0, 8},
           {"depth", &t.depth, 4, 1024},
           {"resident", &t.resident, 1, 32},
           {"tasks", &s.tasks, 1, 4096}}};
}

}  // namespace

StackForm stack_form(const StackProblem& p) {
  const auto operand = [&](const Dense& pool, const Piece<char>& block) {
    const bool whole = reinterpret_cast<std::uintptr_t>(pool.data) % size_of(p.type) == 0;
    return OperandForm{block.row_stride, block.col_stride, 0, pool.conjugate && is_complex_type(p.type),
                       whole ? size_of(p.type) : alignment_of(p.type)};
  };
  const auto [m, n, k] = p.stack.shape;
  return {{.type = static_cast<Index>(p.type),
           .m = m,
           .n = n,
           .k = k,
           .a = operand(p.a, {nullptr, m, k, 1, m}),
           .b = operand(p.b, b_block<char>(nullptr, n, k, p.stack.transpose_b)),
           .tensor = 1},
          p.stack.transpose_b,
          p.tuned};
}

std::string lay_out(StackTiling& tiling, const StackForm& form, const DeviceLimits& limits) {
  for (const Parameter& p : parameters_in(tiling)) {
    if (*p.value < p.least || *p.value > p.most)
      return message(p.name, " is ", *p.value, "; it must be from ", p.least, " to ", p.most);
  }
  GemmTiling& t = tiling.tile;
  t.tensor = 1;
  constexpr int most_threads = 1024;
  constexpr int most_atoms = 24;  // whose sums fit a thread's registers
  const auto type = static_cast<ScalarType>(form.product.type);
  const int atoms = t.atoms_m * t.atoms_n * (is_complex_type(type) ? 2 : 1);
  if (t.threads() > most_threads)
    return message("it has ", t.threads(), " threads; a block may have ", most_threads);
  if (atoms > most_atoms) return message("a warp has ", atoms, " real atoms; it may have ", most_atoms);
  if (tiling.tensor == 0 && !is_single_type(type)) return "tensor is 0; in double precision it must be 1";
  if (t.stages == 1) return "stages is 1; it must be 0, or from 2 to 8";
  if (t.depth % 4 != 0) return message("depth is ", t.depth, "; it must be a multiple of 4");
  if (t.stages != 0 && t.teams > 1 && t.team_threads() > warp_size)
    return "with stages, a team of several warps must be alone in its block";

  DeviceLimits roomy = limits;
  roomy.shared_bytes_per_block = std::numeric_limits<int>::max();
  const std::optional<GemmTiling> staged = lay_out(t, form.product, roomy);
  const Index team_bytes = staged ? Index{t.stages} * (staged->a.bytes + staged->b.bytes) : 0;
  const Index bytes = t.teams * team_bytes + Index{t.threads()} / warp_size * address_bytes_per_warp;
  if (!staged || bytes > limits.shared_bytes_per_block)
    return message("it needs ", bytes, " bytes of shared memory; a block may have ",
                   limits.shared_bytes_per_block);
  t = *staged;
  t.team_bytes = static_cast<int>(team_bytes);
  t.shared_bytes = static_cast<int>(bytes);
  if (const int most = resident_blocks(t, least_tensor_registers, limits); t.resident > larger(1, most))
    return message("resident is ", t.resident, "; a multiprocessor holds ", most, " such blocks");
  return "";
}

std::vector<std::string> stack_parameter_names() {
  StackTiling any{};
  std::vector<std::string> names;
  for (const Parameter& p : parameters_in(any)) names.emplace_back(p.name);
  return names;
}

Tuned parameters_of(StackTiling tiling) {
  Tuned tuned{1};
  for (int i = 0; const Parameter& p : parameters_in(tiling)) tuned.values[i++] = *p.value;
  return tuned;
}

StackTiling tiling_of(const Tuned& tuned) {
  StackTiling tiling{};
  for (int i = 0; const Parameter& p : parameters_in(tiling)) *p.value = tuned.values[i++];
  return tiling;
}

std::string stack_source(const StackForm& form, const StackTiling& tiling) {
  return kernel_source(
      "stack.cuh", stack_kernel_name, "__grid_constant__ StackData", form.product, tiling.tile,
      message("run_stack<T, ", tiling.tensor, ", tiling.atoms_m, tiling.atoms_n, tiling.unroll, ",
              tiling.entries, ", tiling.stages>(form, tiling, ", form.transpose_b, ", data);"));
}

}  // namespace smalti::detail::cuda
