#include <map>

#include "commands.hpp"
#include "square_system.hpp"

namespace smalti::cli {
namespace {

[[noreturn]] void refuse_singular(const std::string& path, Index row) {
  throw Error(message(path, ": the diagonal entry of row ", row + 1,
                      " is zero or missing, so the triangle is singular; --unit-diagonal takes it as 1"));
}

/// A file with fewer entries than rows lacks a diagonal entry. Finding it here takes no memory for the rows
/// that the header merely claims.
void refuse_too_few_entries(const std::string& path, const MatrixFile& a) {
  if (a.entries() >= a.rows) return;
  std::map<Index, std::complex<double>> diagonal;
  for (Index e = 0; e < a.entries(); ++e) {
    if (a.row_indices[e] == a.col_indices[e])
      diagonal[a.row_indices[e]] += std::complex(a.real[e], a.complex ? a.imag[e] : 0);
  }
  Index row = 0;
  while (diagonal[row] != 0.0) ++row;
  refuse_singular(path, row);
}

}  // namespace

void triangular(const Queue& q, const TriangularOptions& options) {
  const SquareSystem system(options.a, options.b);
  if (!options.unit_diagonal) refuse_too_few_entries(options.a, system.a);
  const Index n = system.a.rows;
  const Triangle triangle = options.lower != options.transpose ? Triangle::lower : Triangle::upper;
  with_type_of(system.a, system.b, [&]<class T>(T) {
    constexpr Index analysis_vectors = 16;
    system.require_memory<T>(analysis_vectors);
    try {
      const DeviceCsr<T> a(q, to_csr<T>(system.a));
      const TriangularSolver<T> solver(q, options.transpose ? transposed(a.view()) : a.view(), triangle,
                                       options.unit_diagonal ? Diagonal::unit : Diagonal::stored,
                                       Merging::off());
      Vector<T> values(q, system.right_sides<T>());
      const auto x = col_major(values.device().data(), n, system.cols());
      solver.solve(q, x, x);
      write_result(q, options.output, values, n, system.cols());
    } catch (const SingularMatrix& error) {
      refuse_singular(options.a, error.row());
    }
  });
}

}  // namespace smalti::cli
