#include "commands.hpp"
#include "files.hpp"

namespace smalti::cli {

void multiply(const Queue& q, const MultiplyOptions& options) {
  const MatrixFile a = read_matrix_market(options.a);
  const MatrixFile b = read_matrix_market(options.b);
  if (a.cols != b.rows) {
    throw InvalidArgument(
        message(size_text(options.a, a), " and ", size_text(options.b, b), "; B needs ", a.cols, " rows"));
  }
  if (b.sparse) throw InvalidArgument(message(options.b, " is a coordinate file; B must be an array file"));

  with_type_of(a, b, [&]<class T>(T) {
    require_memory(message("a product of ", a.rows, " x ", b.cols),
                   dense_bytes<T>(a.rows, b.cols) + (b.cols > 0 ? dense_bytes<Index>(a.rows, 1) : 0));
    const Vector<T> b_values(q, to_dense<T>(b));
    Vector<T> c_values(q, a.rows * b.cols);
    const auto right = col_major(b_values.const_device().data(), b.rows, b.cols);
    const auto c = col_major(c_values.device().data(), a.rows, b.cols);
    if (!a.sparse) {
      const Vector<T> a_values(q, to_dense<T>(a));
      const auto left = col_major(a_values.const_device().data(), a.rows, a.cols);
      gemm(q, 1, left, right, 0, c);
    } else if (b.cols > 0) {
      spmm(q, 1, DeviceCsr<T>(q, to_csr<T>(a)).view(), right, 0, c);
    }
    write_result(q, options.output, c_values, a.rows, b.cols);
  });
}

}  // namespace smalti::cli
