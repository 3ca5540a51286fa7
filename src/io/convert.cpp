// From a file's entries to the layouts that operations take.
#include <numeric>

#include <smalti/matrix_market.hpp>

#include "support/message.hpp"

namespace smalti {
namespace {

template <class T>
constexpr bool is_real = std::is_floating_point_v<T>;

template <class T>
void check_field(const char* operation, const MatrixFile& file) {
  if (is_real<T> && file.complex) {
    throw InvalidArgument(
        detail::message(operation, ": the file is complex, so the scalar type must be too"));
  }
}

/// Calls `visit(row, col, value)` for each entry, in the file's order.
template <class T, class Visit>
void for_each_entry(const MatrixFile& file, const Visit& visit) {
  for (Index e = 0; e < file.entries(); ++e) {
    const Index row = file.sparse ? file.row_indices[e] : e % file.rows;
    const Index col = file.sparse ? file.col_indices[e] : e / file.rows;
    if constexpr (is_real<T>) {
      visit(row, col, static_cast<T>(file.real[e]));
    } else {
      visit(row, col, T(std::complex<double>(file.real[e], file.complex ? file.imag[e] : 0)));
    }
  }
}

template <class T>
std::vector<T> zeros(Index count) {
  try {
    return std::vector<T>(count);
  } catch (const std::exception&) {  // bad_alloc or length_error
    throw OutOfMemory(
        detail::message("cannot allocate ", count, " elements of ", sizeof(T), " bytes in host memory"));
  }
}

}  // namespace

template <class T>
HostCsr<T> to_csr(const MatrixFile& file) {
  check_field<T>("to_csr", file);
  // Row i is counted at i + 2, so that after the scan and the filling, its end is at i + 1.
  HostCsr<T> a{file.rows, file.cols, zeros<Index>(file.rows + 2), zeros<std::int32_t>(file.entries()),
               zeros<T>(file.entries())};
  for_each_entry<T>(file, [&](Index row, Index /*col*/, T /*value*/) { ++a.offsets[row + 2]; });
  std::partial_sum(a.offsets.begin(), a.offsets.end(), a.offsets.begin());
  for_each_entry<T>(file, [&](Index row, Index col, T value) {
    const Index place = a.offsets[row + 1]++;
    a.columns[place] = static_cast<std::int32_t>(col);
    a.values[place] = value;
  });
  a.offsets.pop_back();
  return a;
}

template <class T>
std::vector<T> to_dense(const MatrixFile& file) {
  check_field<T>("to_dense", file);
  std::vector<T> a = zeros<T>(file.rows * file.cols);
  for_each_entry<T>(file, [&](Index row, Index col, T value) {
    T& element = a[row + col * file.rows];
    element = file.sparse ? element + value : value;  // adding would lose the sign of a zero
  });
  return a;
}

template HostCsr<float> to_csr(const MatrixFile&);
template HostCsr<double> to_csr(const MatrixFile&);
template HostCsr<std::complex<float>> to_csr(const MatrixFile&);
template HostCsr<std::complex<double>> to_csr(const MatrixFile&);
template std::vector<float> to_dense(const MatrixFile&);
template std::vector<double> to_dense(const MatrixFile&);
template std::vector<std::complex<float>> to_dense(const MatrixFile&);
template std::vector<std::complex<double>> to_dense(const MatrixFile&);

}  // namespace smalti
