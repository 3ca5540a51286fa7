#include <algorithm>
#include <map>

#include "commands.hpp"
#include "files.hpp"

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

template <class T>
HostCsr<T> to_transposed_csr(MatrixFile a) {
  if (!a.sparse) {
    for (Index e = 0; e < a.entries(); ++e) {
      a.row_indices.push_back(static_cast<std::int32_t>(e % a.rows));
      a.col_indices.push_back(static_cast<std::int32_t>(e / a.rows));
    }
    a.sparse = true;
  }
  std::swap(a.row_indices, a.col_indices);
  return to_csr<T>(a);
}

}  // namespace

void triangular(const Queue& q, const TriangularOptions& options) {
  const MatrixFile a = read_matrix_market(options.a);
  if (a.rows != a.cols) throw InvalidArgument(message(size_text(options.a, a), "; it must be square"));
  const bool ones = options.b.empty();
  const MatrixFile b = ones ? MatrixFile{} : read_matrix_market(options.b);
  if (!ones && b.rows != a.rows) {
    throw InvalidArgument(
        message(size_text(options.a, a), " and ", size_text(options.b, b), "; B needs ", a.rows, " rows"));
  }
  if (!options.unit_diagonal) refuse_too_few_entries(options.a, a);

  const Index n = a.rows;
  const Index cols = ones ? 1 : b.cols;
  const Triangle triangle = options.lower != options.transpose ? Triangle::lower : Triangle::upper;
  with_type_of(a, b, [&]<class T>(T) {
    constexpr double analysis_bytes_per_row = 128;
    require_memory(message("a solve of ", n, " x ", cols),
                   dense_bytes<T>(n, cols) + analysis_bytes_per_row * static_cast<double>(n));
    try {
      const DeviceCsr<T> matrix(q, options.transpose ? to_transposed_csr<T>(a) : to_csr<T>(a));
      const TriangularSolver<T> solver(q, matrix.view(), triangle,
                                       options.unit_diagonal ? Diagonal::unit : Diagonal::stored);
      Vector<T> values(q, ones ? std::vector<T>(n, 1) : to_dense<T>(b));
      const auto x = col_major(values.device().data(), n, cols);
      for (Index j = 0; j < cols && n > 0; ++j) solver.solve(q, x.col(j), x.col(j));
      write_result(q, options.output, values, n, cols);
    } catch (const SingularMatrix& error) {
      refuse_singular(options.a, error.row());
    }
  });
}

}  // namespace smalti::cli
