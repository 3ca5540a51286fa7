// The whole product of block-sparse matrices: its filter, its pattern, and its values, in bounded memory.
#pragma once

#include <optional>

#include "blocks/elementwise.hpp"
#include "blocks/footprint.hpp"
#include "blocks/routes.hpp"

namespace smalti::detail::blocks {

/// What a product may hold beside its operands and as much again as its result. Tests make them small.
struct Limits {
  Index pairs = 8 << 20;         ///< Of words, in the search for the pattern.
  Index part_bytes = 384 << 20;  ///< Of a result that awaits its filter.
  Index copy_bytes = 384 << 20;  ///< Of packed or dense copies of the operands.
  std::optional<Route> route;    ///< In place of the fastest.
};

/// alpha a b + old. The frames match, and the factors are numbers.
struct Product {
  ScalarType type;
  Factor alpha;
  const Operand& a;
  const Operand& b;
  double threshold = 0;
  Addend old;
  double room;  ///< The bytes that the result may take.
  Limits limits;

  Frame frame() const { return {a.frame().rows, b.frame().cols}; }
};

/// Of the product with no filter, and with the old blocks. Throws OutOfMemory with the size of a result that
/// has no room.
std::vector<Footprint> find_pattern(const Queue& q, const Product& product);

/// The result's blocks in a given pattern, none of which is dropped. Its tally spares a wait.
Matrix multiply_into(const Queue& q, const Product& product, const SharedPattern& pattern,
                     const Tally* tally = nullptr);

Matrix multiply(const Queue& q, const Product& product);

}  // namespace smalti::detail::blocks
