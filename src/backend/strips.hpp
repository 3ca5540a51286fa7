// A block-sparse product in the form that tensor cores take: like a tiled GEMM, with masks for what is there.
//
// The lines of a block, which are its rows in a and its columns in b, fall into groups of 8, and its inner
// side into chunks of 8. A cell is one group of one chunk, packed and filled up with zeros. A strip is a
// fixed number of consecutive groups, from whichever blocks, and an entry is what a strip has at one inner
// block. The cells of an entry lie side by side, chunk after chunk. A task is the tile of c where a strip of
// a meets one of b.
#pragma once

#include "backend/block_product.hpp"

namespace smalti::detail {

inline constexpr int cell_side = 8;
inline constexpr int cell_size = cell_side * cell_side;

/// Where an element lies in a cell. In a, the even inner indices come first.
SMALTI_FUNCTION constexpr int place_in_cell(bool of_a, int line, int k) {
  return of_a ? k % 2 * (cell_size / 2) + line * (cell_side / 2) + k / 2 : line * cell_side + k;
}

/// A tile is shared among workers, each with so many groups of rows and of columns. The rows of one worker
/// belong to one block, so each block row starts on a multiple of `row_groups`.
struct StripShape {
  static constexpr int workers_down = 5;
  static constexpr int workers_across = 3;
  int row_groups, col_groups;

  SMALTI_FUNCTION constexpr int strip_groups(bool of_a) const {
    return of_a ? row_groups * workers_down : col_groups * workers_across;
  }
  /// The place in an entry of a strip's group. Workers take the columns in turn, so each product is spread
  /// over them.
  SMALTI_FUNCTION constexpr int place(bool of_a, int group) const {
    return of_a ? group : group % workers_across * col_groups + group / workers_across;
  }
};

/// The sums of a worker fill its registers. Tall workers suit blocks of 17 to 24 rows.
SMALTI_FUNCTION constexpr StripShape strip_shape(bool complex, bool tall) {
  return {tall ? 3 : 2, (tall ? 6 : 9) / (complex ? 2 : 1)};
}

struct alignas(16) StripEntry {
  unsigned inner;
  unsigned groups;  ///< A bit in the place of each that is there.
  unsigned first_cell;
  unsigned chunks;
};

/// For each entry, if there is a filter: that of each group's block, and last the largest. A NaN counts as
/// that.
struct alignas(16) StripNorms {
  static constexpr int largest = 31;
  double values[largest + 1];
};

/// The groups along one side of c.
struct StripAxis {
  Index groups;
  const Index* first_groups;  ///< Of each block row or block column.
  const unsigned* owners;     ///< The block row or block column of each group.
};

struct StripOperand {
  const Index* offsets;  ///< The first entry of each strip. Their inner blocks ascend.
  const StripEntry* entries;
  const StripNorms* norms;
  const void* cells;
};

struct StripTask {
  unsigned a_strip, b_strip;
  Index first_blocks[StripShape::workers_down];  ///< That c has in the tile, for each row of workers; or -1.
};

struct StripProblem {
  BlockProduct product;  ///< Its a and b are not read.
  StripShape shape;
  StripAxis rows, cols;  ///< The rows count from c's first.
  StripOperand a, b;
  const StripTask* tasks;
  Index task_count;
};

class StripKernel {
 public:
  virtual void multiply(const StripProblem& problem) = 0;

 protected:
  ~StripKernel() = default;
};

}  // namespace smalti::detail
