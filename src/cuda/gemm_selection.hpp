// Chooses how a GEMM is tiled. These are pure functions of the problem and the device's limits.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "cuda/kernels/gemm_form.hpp"

namespace smalti::detail::cuda {

/// What a specialised kernel may take as constant in this problem.
GemmForm form_of(const GemmProblem& problem, const DeviceLimits& limits);

struct Atoms {
  int m, n;
};
/// The workers' tiles that are precompiled, smallest first.
inline constexpr std::array<Atoms, 2> general_tensor_atoms{{{1, 2}, {2, 4}}};
inline constexpr std::array<Atoms, 2> general_thread_atoms{{{1, 1}, {4, 4}}};
inline constexpr int general_threads = 128;

/// A tiling for the precompiled kernels.
GemmTiling general_tiling(const GemmForm& form);
/// Whether the kernel for mixed shapes is the better stand-in. It then uses the same units too.
bool suits_tiled_kernel(const GemmForm& form);
/// The best few tilings for a specialised kernel, in order. They use the same units as the general one, for
/// the same bits.
std::vector<GemmTiling> special_tilings(const GemmForm& form, const DeviceLimits& limits);

/// The tilings that `special_tilings` chooses among. Each can launch.
std::vector<GemmTiling> candidate_tilings(const GemmForm& form, const DeviceLimits& limits);
/// A model of the cycles that one item takes on a multiprocessor that is kept full.
double estimated_cycles(const GemmForm& form, const GemmTiling& tiling);

/// ptxas refuses double-precision steps of the tensor cores in fewer.
inline constexpr int least_tensor_registers = 64;
/// The blocks that fit a multiprocessor if each thread has `registers`.
int resident_blocks(const GemmTiling& tiling, int registers, const DeviceLimits& limits);

/// Adds the layout of shared memory to a tiling's choices. Gives nothing if they cannot launch.
std::optional<GemmTiling> lay_out(GemmTiling tiling, const GemmForm& form, const DeviceLimits& limits);

/// The source of the specialised kernel. It is built from numbers alone.
std::string gemm_source(const GemmForm& form, const GemmTiling& tiling);
inline constexpr const char* gemm_kernel_name = "smalti_gemm";

}  // namespace smalti::detail::cuda
