// Packs an operand of a block-sparse product into strips.
#pragma once

#include "backend/strips.hpp"
#include "blocks/matrix.hpp"

namespace smalti::detail::blocks {

/// One side of c, cut into groups and strips.
class Axis {
 public:
  /// `starts` is that of the whole side, of which this is some `lines`.
  Axis(const Queue& q, const Index* starts, Span lines, const StripShape& shape, bool of_a);

  /// The same in a kernel.
  struct View {
    StripAxis axis;
    const Index* starts;
    Index first_line;
    StripShape shape;
    bool of_a;

    SMALTI_FUNCTION int strip_groups() const { return shape.strip_groups(of_a); }

    /// Of a block row or block column.
    SMALTI_FUNCTION Span groups(Index line) const {
      const Index first = axis.first_groups[line - first_line];
      return {first, first + divide_up(starts[line + 1] - starts[line], cell_side)};
    }
    SMALTI_FUNCTION Span strips(Index line) const {
      const Span own = groups(line);
      return {quotient(own.first, strip_groups()), quotient(own.last - 1, strip_groups()) + 1};
    }
  };
  const View& view() const { return view_; }
  Index strips() const { return divide_up(view_.axis.groups, view_.strip_groups()); }

 private:
  Array<Index> first_groups_;
  Array<unsigned> owners_;
  View view_;
};

/// Which blocks of an operand to pack.
struct Packing {
  Blocks blocks;
  Span span;            ///< Of the blocks.
  Span inner;           ///< Those of other inner blocks are left out,
  const Index* used;    ///< and so are those for whose inner block this is 0.
  const double* norms;  ///< Null without a filter.
};

struct PackedOperand {
  Array<Index> offsets;
  Array<StripEntry> entries;
  Array<StripNorms> norms;
  Array<char> cells;

  StripOperand view() const { return {offsets.data(), entries.data(), norms.data(), cells.data()}; }
};

PackedOperand pack(const Queue& q, ScalarType type, const Axis& axis, const Packing& packing);

}  // namespace smalti::detail::blocks
