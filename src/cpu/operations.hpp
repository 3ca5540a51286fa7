// The CPU's operations. Each is defined in the file of its name.
#pragma once

#include "cpu/threads.hpp"

namespace smalti::detail::cpu {

void gemm(Threads& threads, const GemmProblem& problem);
/// Each of these runs the products that it suits, and gives false for any other.
bool gemv(Threads& threads, const GemmProblem& problem);
bool system_gemm(const Threads& threads, const GemmProblem& problem);
bool update_columns(Threads& threads, const GemmProblem& problem);
/// Whether `gemv` takes a product even if it has several columns.
bool suits_dot_products(const GemmProblem& problem);
bool is_plain_transposition(const CopyProblem& problem);
void copy_transposed(Threads& threads, const CopyProblem& problem);
/// Both take contiguous columns, in any type but half.
void axpy(Threads& threads, const CopyProblem& problem);
void reduce(Threads& threads, const ReductionProblem& problem);
void multiply_stack(Threads& threads, const StackProblem& problem);
void multiply_blocks(Threads& threads, const BlockProduct& problem, const BlockWork& work);
/// The part of that for blocks of 1 x 1. Gives false for a product that it does not suit.
bool multiply_scalars(Threads& threads, const BlockProduct& problem, const BlockWork& work);
void eliminate(Threads& threads, const Elimination& problem);
/// The triangle has a unit diagonal.
void solve_small(Threads& threads, const SmallTriangle& problem);
void spmm(Threads& threads, const SpmmProblem& problem);
/// Whether row-major copies of x and y would pay.
bool repays_row_major(const SpmmProblem& problem);
void spmm_in_half(Threads& threads, const SpmmProblem& problem);
void spmm_transposed(Threads& threads, const SpmmProblem& problem);
std::unique_ptr<TriangularPlan> plan_triangular(const Threads& threads, ScalarType type,
                                                const LevelledTriangle& triangle);
void sort(const Threads& threads, const SortJob& job);

/// The threads of a queue on the CPU.
Threads& threads_of(Backend& queue);

/// The instruction set that the kernels use on this processor.
const char* instruction_set();

}  // namespace smalti::detail::cpu
