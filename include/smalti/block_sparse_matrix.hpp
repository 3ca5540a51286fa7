// A sparse matrix of dense blocks, held on a queue's device. docs/block-sparse.md is the guide.
#pragma once

#include <smalti/blocks_view.hpp>
#include <smalti/matrix_market.hpp>
#include <smalti/queue.hpp>

namespace smalti {

namespace detail {

namespace blocks {
struct Matrix;
}  // namespace blocks
using BlockHandle = std::shared_ptr<blocks::Matrix>;

/// A matrix, and how it is to be read.
struct BlockOperand {
  const blocks::Matrix* matrix;
  bool transposed = false;
  bool conjugate = false;
};

/// What a new matrix is like.
struct BlockFrame {
  ScalarType type;
  BlockSizes rows, cols;
};

SMALTI_API BlockHandle blocks_from_list(const Queue& q, const BlockFrame& frame,
                                        const BlockPosition* positions, Index count, const Dense& values);
SMALTI_API BlockHandle blocks_from_csr(const Queue& q, const BlockFrame& frame, const Csr& a);
SMALTI_API BlockHandle blocks_from_dense(const Queue& q, const BlockFrame& frame, const Dense& a);
SMALTI_API BlockHandle copy_blocks(const Queue& q, const BlockOperand& a);
SMALTI_API void blocks_to_dense(const Queue& q, const blocks::Matrix* a, const Dense& to);
/// The arrays are the host's.
SMALTI_API void blocks_to_csr(const Queue& q, const blocks::Matrix* a, Index* offsets, std::int32_t* columns,
                              void* values);
SMALTI_API const BlockSizes& sizes_of(const blocks::Matrix* a, bool of_columns);
SMALTI_API Blocks blocks_of(const blocks::Matrix* a);

}  // namespace detail

/// A BlockSparseMatrix as an input, perhaps transposed or conjugated. Made by `view`, `transposed`,
/// `conjugated` and `adjoint`.
template <class T>
struct BlockSparseView {
  using element_type = const T;
  detail::BlockOperand operand;
};

/// Blocks of any mix of sizes, in float, double or complex. It can be moved, and not copied.
///
/// It serves any queue on its device, and threads may share it as an input. Its memory is freed in the order
/// of the queue that last wrote it, which it keeps alive: a borrowed stream must outlive the matrix.
///
/// The constructors wait for `q`. They throw InvalidArgument if their source does not match the sizes, and
/// OutOfMemory.
template <class T>
class BlockSparseMatrix {
 public:
  /// With no blocks.
  BlockSparseMatrix(const Queue& q, const BlockSizes& rows, const BlockSizes& cols)
      : BlockSparseMatrix(q, rows, cols, {}, VectorView<const T>()) {}

  /// From blocks in any order; those of one position add. `values` is a contiguous vector, on the host or the
  /// device, in which they follow each other, each column-major.
  template <class Values>
  BlockSparseMatrix(const Queue& q, const BlockSizes& rows, const BlockSizes& cols,
                    const std::vector<BlockPosition>& positions, const Values& values)
      : handle_(detail::blocks_from_list(q, {detail::scalar_type<T>(), rows, cols}, positions.data(),
                                         static_cast<Index>(positions.size()),
                                         detail::vector_of<T>(values))) {}
  BlockSparseMatrix(const Queue& q, const BlockSizes& rows, const BlockSizes& cols,
                    const std::vector<BlockPosition>& positions, const std::vector<T>& values)
      : BlockSparseMatrix(q, rows, cols, positions,
                          VectorView<const T>(values.data(), static_cast<Index>(values.size()))) {}

  /// With each block in which `a` stores an entry.
  BlockSparseMatrix(const Queue& q, const BlockSizes& rows, const BlockSizes& cols, const CsrView<T>& a)
      : handle_(detail::blocks_from_csr(q, {detail::scalar_type<T>(), rows, cols}, a.descriptor())) {}

  /// With each block of a dense matrix that is not all zeros.
  template <class Dense>
  BlockSparseMatrix(const Queue& q, const BlockSizes& rows, const BlockSizes& cols, const Dense& a)
      : handle_(detail::blocks_from_dense(q, {detail::scalar_type<T, detail::ElementOf<Dense>>(), rows, cols},
                                          detail::input<2>(a))) {}

  /// A copy of a matrix on the same device, or of its transpose or conjugate.
  BlockSparseMatrix(const Queue& q, const BlockSparseView<T>& a)
      : handle_(detail::copy_blocks(q, a.operand)) {}

  BlockSparseMatrix(BlockSparseMatrix&&) noexcept = default;
  BlockSparseMatrix& operator=(BlockSparseMatrix&&) noexcept = default;

  const BlockSizes& row_sizes() const { return detail::sizes_of(handle_.get(), false); }
  const BlockSizes& col_sizes() const { return detail::sizes_of(handle_.get(), true); }
  Index rows() const { return row_sizes().total(); }
  Index cols() const { return col_sizes().total(); }
  /// The share of the elements that lie in stored blocks, from 0 to 1.
  double occupancy() const {
    const auto stored = static_cast<double>(blocks().values().size());
    return stored == 0 ? 0 : stored / static_cast<double>(rows() * cols());
  }

  /// For your own kernels. It lasts until an operation next writes this matrix.
  BlocksView<T> blocks() { return BlocksView<T>(detail::blocks_of(handle_.get())); }
  BlocksView<const T> blocks() const { return BlocksView<const T>(detail::blocks_of(handle_.get())); }

  /// Calls `visit(BlockPosition, MatrixView<const T>)` on the host with a copy of each block, in order.
  template <class Visit>
  void for_each_block(const Queue& q, const Visit& visit) const {
    const std::vector<unsigned> block_rows = fetch(q, blocks().block_rows());
    const std::vector<unsigned> block_cols = fetch(q, blocks().block_cols());
    const std::vector<T> values = fetch(q, blocks().values());
    const T* next = values.data();
    for (std::size_t p = 0; p < block_rows.size(); ++p) {
      const auto block = col_major(next, row_sizes().size(block_rows[p]), col_sizes().size(block_cols[p]));
      visit(BlockPosition{block_rows[p], block_cols[p]}, block);
      next += block.rows() * block.cols();
    }
  }

  /// Writes every element to a dense matrix on the device.
  template <class Dense>
  void to_dense(const Queue& q, Dense&& to) const {
    static_cast<void>(detail::scalar_type<T, detail::ElementOf<Dense>>());
    detail::write_to<2>(
        to, [&](const detail::Dense& output) { detail::blocks_to_dense(q, handle_.get(), output); });
  }
  /// Every element of the stored blocks, zeros too, in sorted rows. Waits for `q`.
  HostCsr<T> to_csr(const Queue& q) const {
    const auto entries = static_cast<std::size_t>(blocks().values().size());
    HostCsr<T> a{rows(), cols(), std::vector<Index>(static_cast<std::size_t>(rows()) + 1),
                 std::vector<std::int32_t>(entries), std::vector<T>(entries)};
    detail::blocks_to_csr(q, handle_.get(), a.offsets.data(), a.columns.data(), a.values.data());
    return a;
  }

  /// For smalti's own use.
  explicit BlockSparseMatrix(detail::BlockHandle handle) : handle_(std::move(handle)) {}
  detail::blocks::Matrix* handle() const { return handle_.get(); }

 private:
  template <class U>
  static std::vector<U> fetch(const Queue& q, VectorView<const U> array) {
    std::vector<U> copy(static_cast<std::size_t>(array.size()));
    q.copy(array.data(), array.size(), copy.data());
    q.wait();
    return copy;
  }

  detail::BlockHandle handle_;
};

template <class T>
BlockSparseView<T> view(const BlockSparseMatrix<T>& a) {
  return {{a.handle()}};
}
template <class T>
BlockSparseView<T> transposed(BlockSparseView<T> a) {
  a.operand.transposed = !a.operand.transposed;
  return a;
}
template <class T>
BlockSparseView<T> conjugated(const BlockSparseView<T>& a) {
  return {{a.operand.matrix, a.operand.transposed, !a.operand.conjugate}};
}
template <class T>
BlockSparseView<T> conjugated(const BlockSparseMatrix<T>& a) {
  return conjugated(view(a));
}

}  // namespace smalti
