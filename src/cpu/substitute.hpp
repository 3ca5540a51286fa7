// The CPU's kernel for a run of rows of a triangular solve.
#pragma once

#include "backend/problems.hpp"

namespace smalti::detail::cpu {

struct ScheduledRow {
  unsigned row;     ///< Of b and x.
  unsigned length;  ///< Its entries off the diagonal.
};

/// Rows that are solved in order. Their entries follow each other, each row's from its oldest unknown to its
/// newest.
struct RowRun {
  ScalarType type;
  const ScheduledRow* rows;
  Index count;
  const unsigned* columns;  ///< Rows of x.
  const void* values;       ///< Negated, so that a row is a chain of multiply-adds.
  const void* pivots;
  bool unit;
  bool divides;
};

void substitute(const RowRun& run, const Dense& b, const Dense& x);

}  // namespace smalti::detail::cpu
