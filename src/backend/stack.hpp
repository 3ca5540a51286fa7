// Checked problems on pools of blocks. Free of standard includes, so that NVRTC can read it.
#pragma once

#include "backend/problems.hpp"

namespace smalti::detail {

/// An entry of a stack, with offsets that count from 0.
struct StackProduct {
  Index m, n, k, a, b, c;

  SMALTI_FUNCTION bool empty() const { return m == 0 || n == 0 || k == 0; }
  SMALTI_FUNCTION bool shares_block(const StackProduct& other) const {
    return c == other.c && m == other.m && n == other.n;
  }
  /// What a stack is sorted by. An empty block may start where another does, and must not come between its
  /// entries.
  SMALTI_FUNCTION unsigned long long key() const {
    return 2 * static_cast<unsigned long long>(c) + (m != 0 && n != 0 ? 1 : 0);
  }
};

SMALTI_FUNCTION constexpr Index integers_per_entry(const Stack& stack) { return stack.mixed ? 6 : 3; }

SMALTI_FUNCTION inline StackProduct product_at(const Stack& stack, Index i) {
  const auto at = [&](Index field) { return integer_at(stack.entries, i * stack.stride + field); };
  const auto offset = [&](Index field) {
    return static_cast<Index>(static_cast<unsigned long long>(at(field)) - stack.base);
  };
  if (stack.mixed) return {at(0), at(1), at(2), offset(3), offset(4), offset(5)};
  return {stack.shape.m, stack.shape.n, stack.shape.k, offset(0), offset(1), offset(2)};
}

/// Whether `size` elements from `offset` on lie in a pool.
SMALTI_FUNCTION constexpr bool holds(const Dense& pool, Index offset, Index size) {
  return offset >= 0 && size >= 0 && offset <= pool.rows - size;
}

/// Launch parameters from a tuning table, in the order of the back end's names for them.
struct Tuned {
  static constexpr int most = 13;  ///< Odd, so that forms which hold this have no padding and hash as bytes.
  int given = 0;                   ///< 0 for the built-in choice.
  int values[most] = {};
};

/// The stack is in the device's memory and has entries. Its shape has no side of 0 or over 2^31 - 1.
struct StackProblem {
  ScalarType type;
  Factor alpha;
  Stack stack;
  Dense a, b, c;
  Index* stray;  ///< Takes 1 for an entry that is not valid, which must not be carried out.
  Tuned tuned;
};

SMALTI_FUNCTION inline bool is_valid(const StackProblem& p, const StackProduct& e) {
  const BlockShape& most = p.stack.shape;
  if (p.stack.mixed && (e.m < 0 || e.m > most.m || e.n < 0 || e.n > most.n || e.k < 0 || e.k > most.k))
    return false;
  return (p.stack.mixed && e.empty()) ||
         (holds(p.a, e.a, e.m * e.k) && holds(p.b, e.b, e.k * e.n) && holds(p.c, e.c, e.m * e.n));
}

/// b's block of an entry, as k x n.
template <class T>
SMALTI_FUNCTION constexpr Piece<T> b_block(T* data, Index n, Index k, bool transposed) {
  return {data, k, n, transposed ? n : 1, transposed ? 1 : k};
}

/// Blocks of a pool, each of `size` elements unless `sizes` has data.
struct BlockList {
  ScalarType type;
  Dense pool;
  IntegerVector offsets;
  Index size;
  IntegerVector sizes;
  Index* stray;  ///< As in StackProblem.
};

}  // namespace smalti::detail
