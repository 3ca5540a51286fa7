// A block-sparse product in the form that tensor cores take.
//
// The lines of a block, which are its rows in a and its columns in b, fall into groups of 8, and its inner side
// into chunks of 8. A packed cell is one group of one chunk, filled up with zeros. In b it lies line by line; in a, its even inner indices come first, line by line, and then the odd ones. The cells
// of a chunk lie side by side. A strip is a fixed number of consecutive groups of columns, from whichever
// blocks, and a panel a fixed number of groups of one block row.
#pragma once

#include "backend/block_product.hpp"

namespace smalti::detail {

inline constexpr int cell_side = 8;
inline constexpr int cell_size = cell_side * cell_side;

struct StripShape {
  int panel_groups, strip_groups;
  
};

/// The two shapes that a back end offers. Their sums fill a thread's registers.
SMALTI_FUNCTION constexpr StripShape strip_shape(bool complex, bool tall) {
  return {tall ? 4 : 2, (tall ? 6 : 9) / (complex ? 2 : 1)};
}

/// What one block row of b has in one strip.
struct StripEntry {
  unsigned first_cell;
  unsigned groups;  ///< A bit for each that is there.
};

/// One panel of one strip of c.
struct StripTask {
  Index first_block;  ///< Of its row in its strip.
  unsigned strip;
  unsigned panel;  ///< Within the row.
};

struct StripProblem {
  /// Only the cells of a and b are read. The filter has `strip_groups` norms for each entry.
  BlockProduct product;
  StripShape shape;
  const Index* group_starts;  ///< The first group of each block column.
  const Index* a_cells;       ///< The first of each block from `first_a` on.
  Index first_a;
  const Index* entry_offsets;  ///< The first of each strip.
  const unsigned* entry_rows;  ///< They ascend within a strip.
  const StripEntry* entries;
  const void* packed_a;
  const void* packed_b;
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
