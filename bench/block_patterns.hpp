// The patterns of the block-sparse suite, on the host.
#pragma once

#include "bench.hpp"

namespace smalti::bench {

struct BlockPattern {
  BlockSizes rows, cols;
  std::vector<Index> offsets{0};
  std::vector<int> columns;
  std::vector<Index> starts{0};

  /// Appends a row with the given columns, in any order.
  void add_row(std::vector<int> found);
  /// -1 if there is none.
  Index find(Index row, Index col) const;
  std::vector<BlockPosition> positions() const;
  Index elements() const { return starts.back(); }
};

/// Square, with each block present by that chance. The sizes repeat.
BlockPattern random_pattern(Index rows, const std::vector<Index>& sizes, double occupancy, Random& random);
/// Molecules lie at random in a periodic box, and are numbered cell by cell. Each has a block with those
/// within a cut-off, which holds so many on average.
BlockPattern banded_pattern(Index molecules, Index size, double neighbours, Random& random);
/// With blocks of 1 x 1.
BlockPattern file_pattern(const MatrixFile& file, bool transposed);
BlockPattern product_pattern(const BlockPattern& a, const BlockPattern& b);

/// Times the product of two matrices with this pattern.
void measure_square(Bench& bench, const char* suite, const std::string& name, const BlockPattern& a,
                    Random& random);

}  // namespace smalti::bench
