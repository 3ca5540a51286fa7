// A triangular system laid out for a GPU: rows in the order of their levels, in slices that suit 32 lanes.
#pragma once

#include "backend/pivot.hpp"
#include "backend/problems.hpp"

namespace smalti::detail {

inline constexpr int slice_lane_bits = 5;
inline constexpr int slice_lanes = 1 << slice_lane_bits;
/// A row gets lanes until each has no more entries than this. More would need fewer shuffles, and more polls.
inline constexpr int slice_batch = 4;
/// A column that fills a slice up, and that is never read.
inline constexpr unsigned no_column = ~0U;

/// The kinds of equation. Only a merged system has the last two; sparse/system.hpp explains them.
enum class Equation : unsigned char {
  plain,      ///< Starts from b, applies its pivot, and writes x.
  local,      ///< The same, but writes no x.
  condensed,  ///< Starts from 0, has no pivot, and writes x.
};

/// Rows of one level and kind, with 2^lane_bits lanes to a row. Unknowns have positions in the order of the
/// slices. Step d of lane l is entry `offset + d * width() + l`.
struct alignas(16) Slice {
  Index offset;
  unsigned first;  ///< The position of the first row.
  unsigned depth;  ///< Steps.
  unsigned level;
  unsigned level_end;  ///< The first position of the next level.
  unsigned
      gate;  ///< The position of an unknown that is known shortly before this slice's turn, or no_column.
  unsigned char rows;
  unsigned char lane_bits;
  Equation kind;

  SMALTI_FUNCTION unsigned width() const { return unsigned{rows} << lane_bits; }
  SMALTI_FUNCTION Index entry(unsigned row, Index e) const {
    return offset + (e >> lane_bits) * width() + (row << lane_bits) + (e & ((1 << lane_bits) - 1));
  }
};

/// What the time of a solve depends on.
struct SlicedShape {
  Index rows = 0;
  Index levels = 0;
  Index entries = 0;
  Index batches = 0;  ///< Over all slices.
  Index deepest = 0;  ///< The steps of a slice.
  /// The most positions from the end of a row's level back to that level's start, and back to a column of the
  /// row.
  Index widest = 0;
  Index reach = 0;
  double path_entries = 0;  ///< About how many entries the rows along the longest chain have.
};

struct SlicedTriangle {
  SlicedShape shape;  ///< With no rows if there is no such system.
  const Slice* slices = nullptr;
  unsigned slice_count = 0;
  const unsigned* rows = nullptr;     ///< By position: the row of b and x.
  const unsigned* columns = nullptr;  ///< By entry: a position.
  void* values = nullptr;             ///< Negated, so that a row is a chain of multiply-adds.
  void* pivots = nullptr;             ///< By position.
};

/// What the device has found in a solver's values.
struct SolveStatus {
  Index singular_row;  ///< The first with a zero pivot, or no_row.
  int divides;         ///< Some pivot has no reciprocal.
  int grown;           ///< The merged system would be too inaccurate.

  SMALTI_FUNCTION bool allows_merging() const { return divides == 0 && grown == 0; }
  /// Tells the host of a zero pivot. One thread calls this.
  SMALTI_FUNCTION void report(Index* fault) const {
    if (singular_row != no_row && *fault == 0) *fault = singular_row + 1;
  }
};

/// b and x are matrices, and not empty. With a zero pivot, x stays as it is and the queue's fault slot says
/// so.
struct SolveProblem {
  ScalarType type;
  SlicedTriangle plain;
  SlicedTriangle merged;  ///< Gives the same x, if the status allows it.
  const SolveStatus* status;
  Dense b;
  Dense x;
};

/// The same problem for some of its right-hand sides.
inline SolveProblem some_columns(SolveProblem p, Index first, Index most) {
  p.b = some_columns(p.b, p.type, first, most);
  p.x = some_columns(p.x, p.type, first, most);
  return p;
}

}  // namespace smalti::detail
