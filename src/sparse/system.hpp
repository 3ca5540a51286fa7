// The equations that a sliced solve works through: those of a triangle, or those that merging makes of it.
//
// Merging cuts the levels into groups of `span`. With D for the entries within a group and C for those that
// reach back, a group's unknowns solve D x + C x = b, so x = y - R x, where D y = b and D R = C. No group's y
// depends on another's, and R names earlier groups only. Taken together, the *local* equations for y and the
// *condensed* ones for x are a triangular system again, with span + levels / span levels.
//
// R is fuller than C. Where bandwidth counts, only the rows that later groups read are condensed, and the
// rest follow from them by plain substitution.
#pragma once

#include "backend/pattern.hpp"
#include "backend/sliced_triangle.hpp"

namespace smalti::detail::sparse {

/// A triangle whose rows and columns are numbered by rank.
struct RankedTriangle {
  LowerPattern pattern;
  bool upper;
  const unsigned* unknowns;  ///< By rank, as `LevelledTriangle` counts them.
  const unsigned* level;
  const Index* level_starts;
  Index levels;

  /// The caller's row.
  SMALTI_FUNCTION Index row(Index rank) const {
    return upper ? pattern.rows - 1 - unknowns[rank] : unknowns[rank];
  }
};

struct Span {
  unsigned levels;
  bool condenses_all;
};

/// The first group is left as it is, so R has a row for each rank from `first` on.
struct Merged {
  Span span{};  ///< With 0 levels where nothing is merged.
  Index first = 0;
  const unsigned* last_reader =
      nullptr;                      ///< By rank: the highest level that reads it. Null if all are condensed.
  const unsigned* slots = nullptr;  ///< By rank: its row of R.
  const Index* offsets = nullptr;   ///< By slot.
  const unsigned* columns = nullptr;
  void* values = nullptr;
};

/// Unknown r is the x of rank r, and the y follow.
struct System {
  RankedTriangle a;
  Merged merged;

  /// An equation reads `length` unknowns: first its own y if it `reads_local`, and then a run of a or of R.
  struct Row {
    Equation kind;
    Index rank;
    unsigned level;
    bool reads_local;
    Index first;
    Index length;
  };

  SMALTI_FUNCTION bool is_merged() const { return merged.span.levels > 0; }
  SMALTI_FUNCTION Index size() const { return is_merged() ? local(a.pattern.rows) : a.pattern.rows; }
  SMALTI_FUNCTION Index local(Index rank) const { return a.pattern.rows + rank - merged.first; }
  SMALTI_FUNCTION bool is_condensed(Index rank) const {
    const unsigned span = merged.span.levels;
    return merged.last_reader == nullptr || merged.last_reader[rank] / span > a.level[rank] / span;
  }
  /// The first of a row's entries that lies within its group.
  SMALTI_FUNCTION Index inner_start(Index rank) const {
    return a.pattern.find(rank, a.level_starts[a.level[rank] - a.level[rank] % merged.span.levels]);
  }

  /// Each group runs one level behind the one before it, so that all three kinds are under way at once.
  SMALTI_FUNCTION Row row(Index unknown) const {
    const bool is_local = unknown >= a.pattern.rows;
    const Index rank = is_local ? unknown - a.pattern.rows + merged.first : unknown;
    const Index begin = a.pattern.offsets[rank];
    const Index end = a.pattern.left_end(rank);
    if (!is_merged() || rank < merged.first)
      return {Equation::plain, rank, a.level[rank], false, begin, end - begin};

    const unsigned span = merged.span.levels;
    const unsigned start = a.level[rank] / span - 1;
    const unsigned depth = a.level[rank] % span;
    if (is_local) {
      const Index inner = inner_start(rank);
      return {Equation::local, rank, start + depth, false, inner, end - inner};
    }
    // Reading y keeps a plain equation from overwriting b, in a solve in place, before y has read it.
    if (!is_condensed(rank))
      return {Equation::plain, rank, start + span + 1 + depth, true, begin, 1 + end - begin};
    const Index* offset = merged.offsets + merged.slots[rank];
    return {Equation::condensed, rank, start + span, true, offset[0], 1 + offset[1] - offset[0]};
  }

  SMALTI_FUNCTION Index column(const Row& r, Index e) const {
    if (r.reads_local && e-- == 0) return local(r.rank);
    if (r.kind == Equation::condensed) return merged.columns[r.first + e];
    const Index rank = a.pattern.columns[r.first + e];
    return r.kind == Equation::local ? local(rank) : rank;
  }

  /// The factor with which that unknown adds to the row.
  template <class T>
  SMALTI_FUNCTION T factor(const Dense& values, const Row& r, Index e) const {
    const bool condensed = r.kind == Equation::condensed;
    if (r.reads_local && e-- == 0) return number<T>(condensed ? 1 : 0);
    return -(condensed ? static_cast<const T*>(merged.values)[r.first + e]
                       : a.pattern.value<T>(values, r.first + e));
  }
};

}  // namespace smalti::detail::sparse
