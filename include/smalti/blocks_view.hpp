// How a matrix is cut into blocks, and a non-owning view of the blocks that it stores.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <smalti/view.hpp>

namespace smalti {

/// The sizes of the blocks along one side of a matrix. Copies are cheap.
class SMALTI_API BlockSizes {
 public:
  /// The most that the sizes may add up to.
  static constexpr Index most_total = 2'147'483'647;

  /// Throws InvalidArgument for a size below 1, or for too large a total.
  explicit BlockSizes(const std::vector<Index>& sizes);
  /// `count` blocks of one size.
  static BlockSizes uniform(Index count, Index size);

  Index count() const { return static_cast<Index>(starts_->size()) - 1; }
  Index total() const { return starts_->back(); }
  Index size(Index block) const { return start(block + 1) - start(block); }
  /// The first row or column of a block. `start(count())` is the total.
  Index start(Index block) const { return starts()[static_cast<std::size_t>(block)]; }
  const std::vector<Index>& starts() const { return *starts_; }

  bool operator==(const BlockSizes& other) const {
    return starts_ == other.starts_ || starts() == other.starts();
  }
  bool operator!=(const BlockSizes& other) const { return !(*this == other); }

 private:
  std::shared_ptr<const std::vector<Index>> starts_;
};

/// Reads a text file with one size on each line. Throws FileError, naming the file, the line and the cause.
SMALTI_API BlockSizes read_block_sizes(const std::string& path);

/// A block row and a block column, counted from 0.
struct BlockPosition {
  Index row, col;
};

namespace detail {

/// Stored blocks in ascending order of row and column. Every array is in the device's memory.
struct Blocks {
  Index first_row = 0, last_row = 0;  ///< No other block row has any.
  Index count = 0;
  Index elements = 0;
  const Index* row_starts = nullptr;
  const Index* col_starts = nullptr;
  const Index* offsets = nullptr;  ///< The first block of each row from `first_row` to `last_row`.
  const unsigned* rows = nullptr;
  const unsigned* columns = nullptr;
  const Index* starts =
      nullptr;  ///< In `values`. Unless the blocks are row-major, they ascend, with one more.
  void* values = nullptr;
  bool row_major = false;
  bool conjugate = false;
  Index even_height = 0, even_width = 0;  ///< 0 if the sizes differ.

  SMALTI_FUNCTION Index begin(Index row) const { return offsets[row - first_row]; }
  SMALTI_FUNCTION Index end(Index row) const { return begin(row + 1); }
  SMALTI_FUNCTION Index height(Index row) const {
    return even_height != 0 ? even_height : row_starts[row + 1] - row_starts[row];
  }
  SMALTI_FUNCTION Index width(Index col) const {
    return even_width != 0 ? even_width : col_starts[col + 1] - col_starts[col];
  }

  template <class T>
  SMALTI_FUNCTION T* data(Index p) const {
    return static_cast<T*>(values) + starts[p];
  }
  /// Block `p`, whose extents the caller knows.
  template <class T>
  SMALTI_FUNCTION MatrixView<T> block(Index p, Index m, Index n) const {
    return {data<T>(p), m, n, row_major ? n : 1, row_major ? 1 : m};
  }
  template <class T>
  SMALTI_FUNCTION MatrixView<T> block(Index p) const {
    return block<T>(p, height(rows[p]), width(columns[p]));
  }
};

}  // namespace detail

/// The stored blocks of a BlockSparseMatrix, for kernels on its device. They are numbered row by row, with
/// ascending columns, and lie one after another, each column-major.
template <class T>
class BlocksView {
 public:
  explicit BlocksView(const detail::Blocks& blocks) : blocks_(blocks) {}

  SMALTI_FUNCTION Index count() const { return blocks_.count; }
  /// The blocks of a block row are those from `begin(row)` to before `end(row)`.
  SMALTI_FUNCTION Index begin(Index row) const { return blocks_.begin(row); }
  SMALTI_FUNCTION Index end(Index row) const { return blocks_.end(row); }
  SMALTI_FUNCTION BlockPosition position(Index block) const {
    return {blocks_.rows[block], blocks_.columns[block]};
  }
  SMALTI_FUNCTION MatrixView<T> operator[](Index block) const { return blocks_.block<T>(block); }

  // The host may call these too, and pass the arrays to `Queue::copy` or to any operation on vectors.
  SMALTI_FUNCTION VectorView<T> values() const { return {static_cast<T*>(blocks_.values), blocks_.elements}; }
  SMALTI_FUNCTION VectorView<const unsigned> block_rows() const { return {blocks_.rows, blocks_.count}; }
  SMALTI_FUNCTION VectorView<const unsigned> block_cols() const { return {blocks_.columns, blocks_.count}; }

 private:
  detail::Blocks blocks_;
};

}  // namespace smalti
