// Matrix files as the commands use them.
#pragma once

#include <iostream>

#include <smalti/smalti.hpp>

#include "memory.hpp"

namespace smalti::cli {

/// Calls `body(T{})` with the scalar type that holds all of the files' values.
template <class Body>
void with_type_of(const MatrixFile& a, const MatrixFile& b, const Body& body) {
  if (a.complex || b.complex) {
    body(std::complex<double>{});
  } else {
    body(double{});
  }
}

inline std::string size_text(const std::string& path, const MatrixFile& file) {
  return message(path, " is ", file.rows, " x ", file.cols);
}

/// Roughly the bytes of a dense matrix, counting its copies on the way to and from the device.
template <class T>
double dense_bytes(Index rows, Index cols) {
  return 3.0 * sizeof(T) * static_cast<double>(rows) * static_cast<double>(cols);
}

/// Writes a column-major result, and says so on the error stream, since the output may be the standard one.
template <class T>
void write_result(const Queue& q, const std::string& path, Vector<T>& values, Index rows, Index cols) {
  values.to_host(q);
  q.wait();
  write_matrix_market(path, col_major(values.const_host().data(), rows, cols));
  std::cerr << "wrote " << path << ": " << rows << " x " << cols << ", computed on " << q.device().name
            << "\n";
}

}  // namespace smalti::cli
