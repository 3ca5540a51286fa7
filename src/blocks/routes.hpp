// The ways to the values of a product whose pattern is known, and the choice among them.
#pragma once

#include "blocks/matrix.hpp"

namespace smalti::detail::blocks {

enum class Route {
  rows,    ///< Row by row, on the blocks as they lie.
  strips,  ///< On packed copies, by the back end's StripKernel.
  stacks,  ///< From lists of the products. a is not transposed.
  dense,   ///< By GEMM on dense copies.
};

struct Job {
  BlockProduct product;
  Frame frame;  ///< Of c.
  const Partition& inner;
  Index copy_bytes;  ///< That copies may take.
};

/// Sums over the pairs of blocks, which leave out the widths of b's.
struct Tally {
  double products, areas;
  double cells;    ///< Of a, with rows in groups of 16.
  double lookups;  ///< The blocks in a row of a, times those in that row of c.

  /// For the products of one m x k block of a, but for its lookups.
  SMALTI_FUNCTION static Tally of(Index products, Index m, Index k) {
    const auto count = static_cast<double>(products);
    return {count, count * static_cast<double>(m * k),
            count * static_cast<double>(divide_up(m, 16) * divide_up(k, cell_side)), 0};
  }
  SMALTI_FUNCTION Tally& operator+=(const Tally& o) {
    return *this = {products + o.products, areas + o.areas, cells + o.cells, lookups + o.lookups};
  }
};
/// Waits for `q`.
Tally tally_of(const Queue& q, const Blocks& a, const Blocks& b, const Blocks& c);

struct Estimate {
  BlockWork work;
  Route best, best_sparse;
};

/// It depends on the patterns and the kind of device alone, so a product takes the same route every run.
Estimate estimate_routes(const Queue& q, const Job& job, const Tally& tally);
void follow(const Queue& q, Route route, const Job& job, const BlockWork& work);

StripShape strip_shape_for(const Job& job);
void multiply_by_strips(const Queue& q, StripKernel& kernel, const Job& job, const BlockWork& work);
void multiply_by_stacks(const Queue& q, const Job& job, const BlockWork& work);
void multiply_densely(const Queue& q, const Job& job);

}  // namespace smalti::detail::blocks
