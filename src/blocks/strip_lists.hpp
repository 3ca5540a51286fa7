// Lists what the block rows of a matrix have in each strip: the entries of b, and the tasks of c.
#pragma once

#include "backend/strips.hpp"
#include "blocks/matrix.hpp"
#include "sparse/keys.hpp"

namespace smalti::detail::blocks {

/// An order of (strip, line) pairs, where a line is a row of b or a panel of c. It goes through boxes of so many
/// strips and lines: down the lines of a strip, across the box, and then on to the box below.
struct BoxOrder {
  Index strips, lines;
  Index boxes_down;

  SMALTI_FUNCTION Key key(Index strip, Index line) const {
    return ((strip / strips * boxes_down + line / lines) * strips + strip % strips) * lines + line % lines;
  }
  SMALTI_FUNCTION Index box(Key key) const { return quotient(static_cast<Index>(key), lines * strips); }
  SMALTI_FUNCTION Index strip(Key key) const {
    return quotient(box(key), boxes_down) * strips + quotient(static_cast<Index>(key), lines) - box(key) * strips;
  }
  SMALTI_FUNCTION Index line(Key key) const { return box(key) % boxes_down * lines + static_cast<Index>(key) % lines; }
};

/// A sorted list, in a kernel.
struct StripListing {
  const Index* group_starts;
  int strip_groups;
  BoxOrder order;
  const Key* keys = nullptr;
  const Index* first_blocks = nullptr;

  /// Calls `visit(place in the strip, block, group within the block)` for each group of an item.
  template <class Visit>
  SMALTI_FUNCTION void for_each_group(const Blocks& a, Index item, const Visit& visit) const {
    const Index first = order.strip(keys[item]) * strip_groups;
    for (Index p = first_blocks[item], end = a.end(a.rows[p]); p < end; ++p) {
      const Index* groups = group_starts + a.columns[p];
      if (groups[0] >= first + strip_groups) return;
      for (Index group = larger(first, groups[0]); group < smaller(first + strip_groups, groups[1]); ++group)
        visit(static_cast<int>(group - first), p, group - groups[0]);
    }
  }
};

struct StripList {
  sparse::Keys sorted;
  StripListing view;
};

/// The strips of the columns that b and c share.
class Strips {
 public:
  Strips(const Queue& q, const Blocks& c, const Partition& cols, const StripShape& shape);
  const Index* group_starts() const { return group_starts_.data(); }

  /// Strip by strip, for those of some rows that are `used`.
  StripList entries(const Queue& q, const Blocks& b, Span rows, const Index* used) const;
  /// The first of those entries in each strip.
  Array<Index> offsets(const Queue& q, const StripList& entries) const;
  /// In an order that lets the tasks that run together share their operands in the cache.
  Array<StripTask> tasks(const Queue& q, const Blocks& c) const;

 private:
  /// Row `rows.first + i` stands for the lines from `lines[i]` to before `lines[i + 1]`.
  StripList list(const Queue& q, const Blocks& a, Span rows, const Index* lines, const BoxOrder& order) const;

  StripShape shape_;
  Index count_;
  Array<Index> group_starts_;
};

}  // namespace smalti::detail::blocks
