// The files of A X = B.
#pragma once

#include "files.hpp"

namespace smalti::cli {

struct SquareSystem {
  MatrixFile a;
  bool ones;  ///< No file was given for B, which is one column of ones.
  MatrixFile b;

  SquareSystem(const std::string& a_path, const std::string& b_path)
      : a(read_matrix_market(a_path)), ones(b_path.empty()) {
    if (a.rows != a.cols) throw InvalidArgument(message(size_text(a_path, a), "; it must be square"));
    if (ones) return;
    b = read_matrix_market(b_path);
    if (b.rows != a.rows)
      throw InvalidArgument(
          message(size_text(a_path, a), " and ", size_text(b_path, b), "; B needs ", a.rows, " rows"));
  }

  Index cols() const { return ones ? 1 : b.cols; }

  /// For the set-up and the solve, given the vectors that they hold beside B and X.
  template <class T>
  void require_memory(Index vectors) const {
    cli::require_memory(message("a solve of ", a.rows, " x ", cols()),
                        dense_bytes<T>(a.rows, cols()) +
                            static_cast<double>(sizeof(T) * vectors) * static_cast<double>(a.rows));
  }

  /// Column-major.
  template <class T>
  std::vector<T> right_sides() const {
    return ones ? std::vector<T>(a.rows, 1) : to_dense<T>(b);
  }
};

}  // namespace smalti::cli
