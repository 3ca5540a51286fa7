// From the caller's CSR arrays, as they come, to a pattern that a plan can rely on.
#pragma once

#include <optional>

#include "sparse/array.hpp"

namespace smalti::detail::sparse {

/// The first offset that is out of order or out of range, or else the first such column index.
struct BadIndex {
  bool offset;
  Index place;
  Index found, least, most;
};
/// Waits for `q`.
std::optional<BadIndex> find_bad_index(const Queue& q, const Csr& a);

/// Which entries to keep, and where they go. The triangles are those after any transposition.
struct Selection {
  enum Part {
    whole,
    lower,
    upper,     ///< Rows and columns are then counted from the end, which makes it lower.
    mirrored,  ///< The lower triangle, and its transpose as the upper one.
  };
  Part part = whole;
  bool fills_diagonal = false;      ///< A missing diagonal entry becomes a stored zero.
  const unsigned* ranks = nullptr;  ///< New numbers for the rows and columns, applied last.
};

struct OwnedPattern {
  SparsePattern view;
  Array<Index> offsets;
  Array<unsigned> columns;
  Array<char> sources;
  Array<Index> source_offsets;

  Index bytes() const { return offsets.bytes() + columns.bytes() + sources.bytes() + source_offsets.bytes(); }
};

/// `a` has valid indices, and no more than `most_planned_rows` rows and columns. Waits for `q`.
OwnedPattern arrange(const Queue& q, const Csr& a, const Selection& selection, Lifetime lifetime);

/// The row that holds an entry, which is not before row `first`.
SMALTI_FUNCTION inline Index row_of_entry(const Csr& a, Index entry, Index first = -1) {
  const auto ends_before = [&](Index row) { return integer_at(a.offsets, row + 1) - a.base <= entry; };
  return first < 0 ? bisect(0, a.rows, ends_before) : gallop(first, a.rows, ends_before);
}

}  // namespace smalti::detail::sparse
