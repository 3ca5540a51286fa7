// Matrix Market files, plain or gzipped, in host memory.
#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <vector>

#include <smalti/csr.hpp>
#include <smalti/error.hpp>
#include <smalti/view.hpp>

namespace smalti {

/// The most rows or columns that a file may declare.
inline constexpr Index matrix_market_max_side = 2'147'483'647;
/// The most entries that a file may declare.
inline constexpr Index matrix_market_max_entries = Index{1} << 36;

/// A file's entries, with symmetry expanded, and with duplicates and stored zeros kept.
struct MatrixFile {
  Index rows = 0;
  Index cols = 0;
  bool sparse = false;   ///< A coordinate file. An array file has every value, in column-major order.
  bool complex = false;  ///< Whether `imag` is filled.
  std::vector<std::int32_t> row_indices;  ///< From 0. Empty for an array file, as is `col_indices`.
  std::vector<std::int32_t> col_indices;
  std::vector<double> real;  ///< 1 for each entry of a pattern file.
  std::vector<double> imag;

  Index entries() const { return static_cast<Index>(real.size()); }
};

/// A CSR matrix in host memory. Indices count from 0.
template <class T>
struct HostCsr {
  Index rows = 0;
  Index cols = 0;
  std::vector<Index> offsets{0};
  std::vector<std::int32_t> columns;
  std::vector<T> values;

  Index entries() const { return static_cast<Index>(columns.size()); }
  /// A view for a CPU queue.
  CsrView<T> view() const {
    return csr(rows, cols, entries(), offsets.data(), columns.data(), values.data());
  }
};

/// Reads a file. Time and memory follow its data, whatever its header claims.
/// Throws FileError, naming the file, the line and the cause.
SMALTI_API MatrixFile read_matrix_market(const std::string& path);

/// The entries by rows, each row in the file's order. `T` is float, double or complex.
/// Throws InvalidArgument if the file is complex and `T` is not.
template <class T>
SMALTI_API HostCsr<T> to_csr(const MatrixFile& file);

/// All `rows * cols` values in column-major order, with duplicates added. Types are as for `to_csr`.
template <class T>
SMALTI_API std::vector<T> to_dense(const MatrixFile& file);

/// Writes an array file whose numbers read back exactly, gzipped if `path` ends in ".gz".
/// Throws FileError, and then leaves an existing file as it was.
SMALTI_API void write_matrix_market(const std::string& path, MatrixView<const double> a);
SMALTI_API void write_matrix_market(const std::string& path, MatrixView<const std::complex<double>> a);

/// Writes a coordinate file, likewise.
SMALTI_API void write_matrix_market(const std::string& path, const HostCsr<double>& a);
SMALTI_API void write_matrix_market(const std::string& path, const HostCsr<std::complex<double>>& a);

}  // namespace smalti
