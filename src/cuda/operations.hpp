// The GPU's operations. Each needs its stream's context current.
#pragma once

#include "cuda/gemm_route.hpp"
#include "cuda/gemm_selection.hpp"
#include "cuda/jit/specialiser.hpp"
#include "cuda/solve_selection.hpp"
#include "cuda/spmm_selection.hpp"
#include "cuda/stack_selection.hpp"
#include "cuda/stream.hpp"

namespace smalti::detail::cuda {

/// A queue's memory of the shapes that it has met.
using GemmKernels = Specialiser<GemmForm, GemmTiling>;
using StackKernels = Specialiser<StackForm, StackTiling>;

void gemm(Stream& stream, GemmKernels& kernels, const GemmProblem& problem);
void tiled_gemm(Stream& stream, const GemmProblem& problem);
void deep_gemm(Stream& stream, const GemmProblem& problem, int parts);
void gemv(Stream& stream, const GemmProblem& problem, const GemvTiling& tiling);
bool suits_axpy(const CopyProblem& problem);
void axpy(Stream& stream, const CopyProblem& problem);
bool suits_transposition(const CopyProblem& problem);
void transpose(Stream& stream, const CopyProblem& problem);
void multiply_stack(Stream& stream, StackKernels& kernels, const StackProblem& problem);
/// A null kernel stands for the general one.
void launch_stack(Stream& stream, const StackProblem& problem, const StackTiling& tiling, CUkernel kernel);
void multiply_strips(Stream& stream, const StripProblem& problem);
PanelWidths panel_widths(ScalarType type, Index rows);
/// Gives false if no kernel holds the panel.
bool eliminate(Stream& stream, const Elimination& problem);
void solve_small(Stream& stream, const SmallTriangle& problem);
void spmm(Stream& stream, const SpmmProblem& problem, const SpmmTiling& tiling);
void sort(Stream& stream, SortJob& job);
void find_levels(Stream& stream, const SparsePattern& pattern, unsigned* level);
void factor(Stream& stream, const IluProblem& problem);
void solve(Stream& stream, const SolveProblem& problem, SolveRoute route);

/// The stream of a CUDA queue.
Stream& stream_of(Backend& queue);

}  // namespace smalti::detail::cuda
