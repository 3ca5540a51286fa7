// Chooses how a stack is tiled. These are pure functions of the problem and the device's limits.
#pragma once

#include "cuda/gemm_selection.hpp"
#include "cuda/kernels/stack_form.hpp"

namespace smalti::detail::cuda {

/// What a specialised kernel takes as constant, and what it is chosen by.
struct StackForm {
  GemmForm product;
  Index transpose_b;
  Tuned tuned;
};

StackForm stack_form(const StackProblem& problem);

/// The table's parameters, or the built-in choice. The general kernel follows its `tensor` and `tasks`, for
/// the same bits.
StackTiling stack_tiling(const StackForm& form, const DeviceLimits& limits);
StackTiling mixed_stack_tiling(const StackProblem& problem, const DeviceLimits& limits);
Index segment_length(const StackProblem& problem, const StackTiling& tiling, const DeviceLimits& limits);

inline constexpr int general_stack_teams = 4;
constexpr int general_stack_atoms_n(bool complex) { return complex ? 2 : 4; }
GemmTiling general_stack_tile(const StackProblem& problem);

/// The built-in choice, and then others from the likeliest on. Each can launch.
std::vector<StackTiling> stack_candidates(const StackForm& form, const DeviceLimits& limits);

/// Adds the layout of shared memory. Gives the limit that the choices break, or nothing.
std::string lay_out(StackTiling& tiling, const StackForm& form, const DeviceLimits& limits);

/// A tiling's choices as a table holds them.
std::vector<std::string> stack_parameter_names();
Tuned parameters_of(StackTiling tiling);
StackTiling tiling_of(const Tuned& tuned);

/// The source of the specialised kernel. It is built from numbers alone.
std::string stack_source(const StackForm& form, const StackTiling& tiling);
inline constexpr const char* stack_kernel_name = "smalti_stack";

}  // namespace smalti::detail::cuda
