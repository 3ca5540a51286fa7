#include <charconv>
#include <optional>

#include "commands.hpp"
#include "files.hpp"
#include "program.hpp"

namespace smalti::cli {
namespace {

/// What `--blocks` says for each side.
class Blocking {
 public:
  explicit Blocking(const std::string& option) : option_(option) {
    if (option.empty()) return;
    const char* last = option.data() + option.size();
    const auto [end, error] = std::from_chars(option.data(), last, size_);
    if (end != last) {
      listed_ = read_block_sizes(option);
    } else if (error != std::errc() || size_ < 1) {
      throw UsageError(message("--blocks is ", option, "; it must be a file, or a size from 1 to ",
                               BlockSizes::most_total));
    }
  }

  BlockSizes cut(const std::string& path, Index extent, const char* side) const {
    if (listed_ && listed_->total() != extent)
      throw InvalidArgument(message("the block sizes in ", option_, " add up to ", listed_->total(), ", but ",
                                    path, " has ", extent, " ", side));
    if (listed_) return *listed_;
    if (extent % size_ != 0)
      throw InvalidArgument(
          message("blocks of ", size_, " do not add up to the ", extent, " ", side, " of ", path));
    return BlockSizes::uniform(extent / size_, size_);
  }

 private:
  std::string option_;
  Index size_ = 1;
  std::optional<BlockSizes> listed_;
};

/// Blocks are filled up with zeros, which a file need not hold.
template <class T>
HostCsr<T> without_zeros(HostCsr<T> a) {
  Index kept = 0;
  for (Index row = 0, e = 0; row < a.rows; ++row) {
    for (; e < a.offsets[row + 1]; ++e) {
      a.columns[kept] = a.columns[e];
      a.values[kept] = a.values[e];
      kept += a.values[e] != T{} ? 1 : 0;
    }
    a.offsets[row + 1] = kept;
  }
  a.columns.resize(kept);
  a.values.resize(kept);
  return a;
}

void multiply_blocks(const Queue& q, const MultiplyOptions& options, const MatrixFile& a,
                     const MatrixFile& b) {
  const Blocking blocking(options.blocks);
  require_memory(message("a product of ", a.rows, " x ", a.cols, " and ", b.rows, " x ", b.cols),
                 2 * dense_bytes<Index>(a.rows + a.cols + b.cols, 1));
  const BlockSizes rows = blocking.cut(options.a, a.rows, "rows");
  const BlockSizes inner = blocking.cut(options.a, a.cols, "columns");
  const BlockSizes cols = blocking.cut(options.b, b.cols, "columns");
  with_type_of(a, b, [&]<class T>(T) {
    const BlockSparseMatrix<T> left(q, rows, inner, DeviceCsr<T>(q, to_csr<T>(a)).view());
    const BlockSparseMatrix<T> right(q, inner, cols, DeviceCsr<T>(q, to_csr<T>(b)).view());
    const BlockSparseMatrix<T> c = multiply(q, left, right, Filter{options.filter});
    require_memory("writing the product", 1.5 * dense_bytes<T>(c.blocks().values().size(), 1));
    write_matrix_market(options.output, without_zeros(c.to_csr(q)));
    std::cerr << "wrote " << options.output << ": " << c.rows() << " x " << c.cols() << " in "
              << c.blocks().count() << " blocks, computed on " << q.device().name << "\n";
  });
}

}  // namespace

void multiply(const Queue& q, const MultiplyOptions& options) {
  const MatrixFile a = read_matrix_market(options.a);
  const MatrixFile b = read_matrix_market(options.b);
  if (a.cols != b.rows) {
    throw InvalidArgument(
        message(size_text(options.a, a), " and ", size_text(options.b, b), "; B needs ", a.cols, " rows"));
  }
  if (b.sparse) return multiply_blocks(q, options, a, b);
  if (!options.blocks.empty() || options.filter > 0)
    throw UsageError(message("--blocks and --filter need a sparse B, but ", options.b, " is an array file"));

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
