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

struct Estimate {
  BlockWork work;
  Route best, best_sparse;
};

/// It depends on the patterns and the kind of device alone, so a product takes the same route every run.
Estimate estimate_routes(const Queue& q, const Job& job);
void follow(const Queue& q, Route route, const Job& job, const BlockWork& work);

StripShape strip_shape_for(const Job& job);
void multiply_by_strips(const Queue& q, StripKernel& kernel, const Job& job, const BlockWork& work);
void multiply_by_stacks(const Queue& q, const Job& job, const BlockWork& work);
void multiply_densely(const Queue& q, const Job& job);

}  // namespace smalti::detail::blocks
