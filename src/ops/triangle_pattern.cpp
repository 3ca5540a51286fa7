#include "ops/triangle_pattern.hpp"

#include <algorithm>

namespace smalti::detail {
namespace {

/// A negative 32-bit number reads as a huge one. Messages show it as the user most likely wrote it.
Index as_written(const Integers& array, Index i) {
  return array.wide ? integer_at(array, i) : static_cast<const int*>(array.data)[i];
}

void check_offsets(const Checks& check, const Csr& a) {
  Index previous = a.base;
  const Index end = a.entries + a.base;
  for (Index i = 0; i <= a.rows; ++i) {
    const Index offset = integer_at(a.offsets, i);
    const Index least = i == a.rows ? end : previous;
    const Index most = i == 0 ? a.base : end;
    if (offset < least || offset > most) {
      check.fail("a's offsets[", i, "] is ", as_written(a.offsets, i), "; it must be from ", least, " to ",
                 most);
    }
    previous = offset;
  }
}

}  // namespace

TrianglePattern triangle_pattern(const Checks& check, const Csr& a, Triangle triangle, Diagonal diagonal) {
  TrianglePattern p;
  p.size = a.rows;
  p.upper = triangle == Triangle::upper;
  p.unit_diagonal = diagonal == Diagonal::unit;
  if (a.rows > 0) check_offsets(check, a);

  p.offsets.assign(p.size + 1, 0);
  p.diagonal_offsets.assign(p.size + 1, 0);
  p.level.assign(p.size, 0);
  p.columns.reserve(a.entries);
  p.sources.reserve(a.entries);
  for (Index u = 0; u < p.size; ++u) {
    const Index end = integer_at(a.offsets, p.row(u) + 1) - a.base;
    for (Index place = integer_at(a.offsets, p.row(u)) - a.base; place < end; ++place) {
      const Index column = integer_at(a.columns, place);
      if (column < a.base || column - a.base >= a.cols) {
        check.fail("a's column indices[", place, "] is ", as_written(a.columns, place), "; it must be from ",
                   a.base, " to ", a.cols - 1 + a.base);
      }
      const Index other = p.row(column - a.base);
      if (other < u) {
        p.columns.push_back(other);
        p.sources.push_back(place);
        p.level[u] = std::max(p.level[u], p.level[other] + 1);
      } else if (other == u && !p.unit_diagonal) {
        p.diagonal_sources.push_back(place);
      }
    }
    p.offsets[u + 1] = std::ssize(p.columns);
    p.diagonal_offsets[u + 1] = std::ssize(p.diagonal_sources);
    p.levels = std::max(p.levels, p.level[u] + 1);
  }
  return p;
}

}  // namespace smalti::detail
