// The matrices of the sparse suites.
#pragma once

#include <filesystem>

#include "bench.hpp"
#include "memory.hpp"
#include "peers/peers.hpp"
#include "support/sparse.hpp"

namespace smalti::bench {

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

/// A matrix on the device with the 32-bit offsets that every peer takes.
template <class T>
class SparseOperand {
 public:
  SparseOperand(const Queue& q, const HostCsr<T>& a)
      : rows_(a.rows),
        cols_(a.cols),
        offsets_(q, narrow(a.offsets)),
        columns_(q, a.columns),
        values_(q, a.values) {}

  CsrView<T> view() const { return csr(rows_, cols_, columns_.size(), offsets(), columns(), values()); }
  SparseMatrix for_peers() const {
    return {detail::scalar_type<T>(),
            static_cast<int>(rows_),
            static_cast<int>(cols_),
            static_cast<int>(columns_.size()),
            offsets(),
            columns(),
            values()};
  }
  double bytes() const {
    return static_cast<double>(4 * offsets_.size() + (4 + sizeof(T)) * columns_.size());
  }

 private:
  static std::vector<int> narrow(const std::vector<Index>& offsets) {
    if (offsets.back() > std::numeric_limits<int>::max()) {
      throw InvalidArgument(
          message("the matrix has ", offsets.back(), " entries; the peers take fewer than 2^31"));
    }
    return {offsets.begin(), offsets.end()};
  }
  const int* offsets() const { return offsets_.const_device().data(); }
  const int* columns() const { return columns_.const_device().data(); }
  const T* values() const { return values_.const_device().data(); }

  Index rows_, cols_;
  Vector<int> offsets_, columns_;
  Vector<T> values_;
};

}  // namespace smalti::bench
