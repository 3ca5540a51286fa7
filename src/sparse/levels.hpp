// The levels of a triangle: a row's is the length of the longest chain of dependencies below it.
#pragma once

#include "sparse/array.hpp"

namespace smalti::detail::sparse {

struct Levels {
  Array<unsigned> of_row;
  Index count = 0;
};
/// A row depends on the rows that its entries left of the diagonal name. Waits for `q`.
Levels find_levels(const Queue& q, const SparsePattern& pattern);

/// Rows in the order of their levels. A row's place in it is its rank.
struct LevelOrder {
  Array<unsigned> rows;   ///< By rank.
  Array<unsigned> level;  ///< By rank.
  Array<Index> starts;    ///< The first rank of each level, and the number of rows.
  Array<unsigned> ranks;  ///< By row. It is temporary, and the others last.

  Index levels() const { return starts.size() - 1; }
  Index bytes() const { return rows.bytes() + level.bytes() + starts.bytes(); }
};
LevelOrder order_by_level(const Queue& q, const Levels& levels);

}  // namespace smalti::detail::sparse
