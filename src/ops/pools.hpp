// The checks of pools and of their blocks' sides.
#pragma once

#include "ops/checks.hpp"

namespace smalti::detail {

/// The product of two such sides cannot overflow.
inline constexpr Index longest_side = (Index{1} << 31) - 1;

inline void check_block_sides(const Checks& check, std::initializer_list<Index> sides) {
  for (const Index side : sides) {
    if (side < 0 || side > longest_side)
      check.fail("a block has a side of ", side, "; it must be from 0 to 2^31 - 1");
  }
}

inline std::string size_in_words(const Dense& pool) {
  return pool.rows == unknown_size ? "an unknown size" : message(pool.rows, " elements");
}

/// What is known to be part of a pool: all of it, or its first element.
inline Argument pool(const Checks& check, const char* name, const Dense& given) {
  const Argument known{name, given.rows == unknown_size ? contiguous(given.data, 1) : given};
  check.shapes({known});
  if (given.rows > 1 && given.row_stride != 1)
    check.fail(name, " has a stride of ", given.row_stride, "; a pool must be contiguous");
  return known;
}

}  // namespace smalti::detail
