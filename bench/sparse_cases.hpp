// The matrices of the sparse suites.
#pragma once

#include <filesystem>

#include "bench.hpp"
#include "memory.hpp"
#include "peers/peers.hpp"
#include "support/sparse.hpp"

namespace smalti::bench {

struct SpmmCase {
  std::string op;
  Index width;
  bool col_major = false;
  bool transposed = false;
  bool planned = false;
  bool wide = false;  ///< The indices have 64 bits.
};

// Both give the pattern random values in the run's type. A solve takes its lower triangle.
void measure_spmm(Bench& bench, const char* suite, const std::string& name, const HostCsr<double>& pattern,
                  const SpmmCase& c, Random& random);
void measure_solve(Bench& bench, const char* suite, const std::string& name, const HostCsr<double>& pattern,
                   Random& random);

/// Calls `visit(name, file)` for each given file.
template <class Visit>
void for_each_file(const Settings& settings, std::size_t scalar_bytes, const Visit& visit) {
  for (const std::string& path : settings.files) {
    const MatrixFile file = read_matrix_market(path);
    if (file.rows == 0 || file.cols == 0 || file.entries() == 0)
      throw InvalidArgument(path + " has no entries to time");
    cli::require_memory("a benchmark of " + path,
                        static_cast<double>(128 * scalar_bytes) * static_cast<double>(file.rows + file.cols));
    const std::string leaf = std::filesystem::path(path).filename().string();
    visit(leaf.substr(0, leaf.find(".mtx")), file);
  }
}

/// Calls `visit(name, matrix)` for each given file, in double or complex double, or else for the Laplacians
/// of four meshes. A quick run has smaller ones.
template <class Visit>
void for_each_matrix(const Settings& settings, std::size_t scalar_bytes, const Visit& visit) {
  for_each_file(settings, scalar_bytes, [&](const std::string& name, const MatrixFile& file) {
    file.complex ? visit(name, to_csr<std::complex<double>>(file)) : visit(name, to_csr<double>(file));
  });
  if (!settings.files.empty()) return;
  const int divisor = settings.quick ? 2 : 1;
  const auto stencil = [&](const char* name, int side, int dimensions, bool corners, int unknowns) {
    side /= divisor;
    visit(message(name, "-", side),
          laplacian<double>({side, side, dimensions == 3 ? side : 1, corners, unknowns}));
  };
  stencil("2d5pt", 1024, 2, false, 1);
  stencil("3d7pt", 128, 3, false, 1);
  stencil("3d27pt", 96, 3, true, 1);
  stencil("3d27pt3dof", 48, 3, true, 3);
}

template <class T, class Given>
HostCsr<T> with_random_values(const HostCsr<Given>& a, Random& random) {
  return {a.rows, a.cols, a.offsets, a.columns, random_values<T>(random, a.entries())};
}

/// A matrix on the device with the 32-bit indices that every peer takes. A `wide` one has them in 64 bits
/// too.
template <class T>
class SparseOperand {
 public:
  SparseOperand(const Queue& q, const HostCsr<T>& a, bool wide = false)
      : rows_(a.rows),
        cols_(a.cols),
        offsets_(q, narrow(a.offsets)),
        columns_(q, a.columns),
        values_(q, a.values),
        wide_offsets_(q, wide ? a.offsets : std::vector<Index>()),
        wide_columns_(q, std::vector<Index>(a.columns.begin(), wide ? a.columns.end() : a.columns.begin())) {}

  CsrView<T> view() const {
    if (wide())
      return csr(rows_, cols_, columns_.size(), data(wide_offsets_), data(wide_columns_), data(values_));
    return csr(rows_, cols_, columns_.size(), data(offsets_), data(columns_), data(values_));
  }
  SparseMatrix for_peers() const {
    return {detail::scalar_type<T>(),
            static_cast<int>(rows_),
            static_cast<int>(cols_),
            static_cast<int>(columns_.size()),
            data(offsets_),
            data(columns_),
            data(values_),
            wide() ? data(wide_offsets_) : nullptr,
            wide() ? data(wide_columns_) : nullptr};
  }
  double bytes() const {
    const Index index = wide() ? 8 : 4;
    return static_cast<double>(index * offsets_.size() + (index + sizeof(T)) * columns_.size());
  }

 private:
  static std::vector<int> narrow(const std::vector<Index>& offsets) {
    if (offsets.back() > std::numeric_limits<int>::max()) {
      throw InvalidArgument(
          message("the matrix has ", offsets.back(), " entries; the peers take fewer than 2^31"));
    }
    return {offsets.begin(), offsets.end()};
  }
  bool wide() const { return wide_columns_.size() > 0; }
  template <class U>
  static const U* data(const Vector<U>& vector) {
    return vector.const_device().data();
  }

  Index rows_, cols_;
  Vector<int> offsets_, columns_;
  Vector<T> values_;
  Vector<Index> wide_offsets_, wide_columns_;
};

}  // namespace smalti::bench
