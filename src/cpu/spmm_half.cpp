// A sparse product in half goes through row-major copies in float, so that each number is converted once.
#include "cpu/operations.hpp"
#include "cpu/packing.hpp"

namespace smalti::detail::cpu {

void spmm_in_half(Threads& threads, const SpmmProblem& problem) {
  SpmmProblem p = problem;
  p.type = ScalarType::f32;
  p.alpha = {factor_value<half>(problem.alpha, 0)};
  p.beta = {factor_value<half>(problem.beta, 0)};
  const Index cols = p.y.cols;
  auto* const values =
      reinterpret_cast<float*>(threads.scratch((p.a.entries + (p.x.rows + p.y.rows) * cols) * sizeof(float)));
  float* const x = values + p.a.entries;
  float* const y = x + p.x.rows * cols;
  p.a.values = values;
  p.x = {x, 1, p.x.rows, cols, 0, cols, 1};
  p.y = {y, 1, p.y.rows, cols, 0, cols, 1};

  const auto in_parts = [&](const Dense& array, float* copy, const auto& convert) {
    threads.run(threads.worth(static_cast<double>(array.rows * array.cols) / 4), [&](Share share) {
      const Index first = share.begin(array.rows);
      const Piece<half> rows =
          piece_of<half>(array, 0).block(first, 0, share.end(array.rows) - first, array.cols);
      convert(array.cols == 1 ? rows : rows.transposed(), copy + first * array.cols);
    });
  };
  if (p.alpha.real != 0) {
    in_parts(values_of(problem.a), values, pack<half>);
    in_parts(problem.x, x, pack<half>);
  }
  if (p.beta.real != 0) in_parts(problem.y, y, pack<half>);
  spmm(threads, p);
  in_parts(problem.y, y, [](const Piece<half>& to, const float* from) { unpack(from, to); });
}

}  // namespace smalti::detail::cpu
