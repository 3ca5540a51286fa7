// Dense products of column-major items, as the batched, dense and untuned suites time them.
#pragma once

#include "bench.hpp"

namespace smalti::bench {

struct ProductCase {
  enum Call { gemm, gemv, ger };

  const char* op;
  Call call;
  Shape shape;  ///< A GEMV has n = 1, and a GER k = 1.
  Index count;
  double beta;
  bool transpose_a = false;
  bool transpose_b = false;
  bool by_pointers = false;  ///< Ours takes pointer arrays. Peers always take the faster of their forms.
  bool alone = false;        ///< The call for one product, and not the batched one.
  Index offset = 0;          ///< The elements by which each operand lies past an aligned address.
  int padding = 0;           ///< The elements after each stored column.
};

/// The bytes of one item's operands.
double item_bytes(const Bench& bench, const Shape& shape, double beta);
void measure_product(Bench& bench, const char* suite, const ProductCase& c, Random& random);
/// Items whose sides are each random from `least` to `most`.
void measure_mixed(Bench& bench, Index least, Index most, Index count, Random& random);

}  // namespace smalti::bench
