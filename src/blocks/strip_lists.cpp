#include "blocks/strip_lists.hpp"

#include "blocks/launches.hpp"

namespace smalti::detail::blocks {
namespace {

/// The parts of a fixed length in each block.
struct PartsOf {
  const Index* starts;
  Index length;
  SMALTI_FUNCTION Index operator()(Index block) const { return divide_up(starts[block + 1] - starts[block], length); }
};

struct IsUsed {
  const Index* used;
  SMALTI_FUNCTION Index operator()(Index row) const { return used[row] != 0; }
};

/// A block stands for the strips that it is the first of its row to touch.
struct ListItems {
  Blocks a;
  StripListing listing;
  Index first_row;
  const Index* lines;
  Key* keys;
  Index* first_blocks;

  SMALTI_FUNCTION Index last_strip(Index p) const {
    return quotient(listing.group_starts[a.columns[p] + 1] - 1, listing.strip_groups);
  }
  SMALTI_FUNCTION Index first_strip(Index p) const {
    const Index own = quotient(listing.group_starts[a.columns[p]], listing.strip_groups);
    return p > a.begin(a.rows[p]) ? larger(own, last_strip(p - 1) + 1) : own;
  }
  SMALTI_FUNCTION void operator()(Index p, Index& count) const {
    const Index* own = lines + (a.rows[p] - first_row);
    count += (last_strip(p) + 1 - first_strip(p)) * (own[1] - own[0]);
  }
  SMALTI_FUNCTION void operator()(Index p, Index& count, bool final) const {
    if (!final) return (*this)(p, count);
    const Index* own = lines + (a.rows[p] - first_row);
    for (Index strip = first_strip(p), last = last_strip(p); strip <= last; ++strip) {
      for (Index line = own[0]; line < own[1]; ++line) {
        keys[count] = listing.order.key(strip, line);
        first_blocks[count++] = p;
      }
    }
  }
};

}  // namespace

Strips::Strips(const Queue& q, const Blocks& c, const Partition& cols, const StripShape& shape)
    : shape_(shape),
      count_(divide_up(cols.padded(cell_side) / cell_side, shape.strip_groups)),
      group_starts_(prefix_sums(q, "smalti::count_groups", cols.sizes.count(), PartsOf{c.col_starts, cell_side}).sums) {}

StripList Strips::list(const Queue& q, const Blocks& a, Span rows, const Index* lines, const BoxOrder& order) const {
  const Span span = blocks_in(q, a, rows.first, rows.last);
  const RangePolicy range(span.first, span.last);
  ListItems body{a, {group_starts(), shape_.strip_groups, order}, rows.first, lines};
  Index count = 0;
  parallel_reduce(q, "smalti::count_strips", range, body, count);
  StripList list{{{q, count}, {q, count}, count}, body.listing};
  body.keys = list.sorted.keys.data();
  body.first_blocks = list.sorted.numbers.data();
  parallel_scan(q, "smalti::list_strips", range, body);
  sparse::sort(q, list.sorted, sparse::bits_for(round_up(count_, order.strips) * order.boxes_down * order.lines));
  list.view.keys = list.sorted.keys.data();
  list.view.first_blocks = list.sorted.numbers.data();
  return list;
}

StripList Strips::entries(const Queue& q, const Blocks& b, Span rows, const Index* used) const {
  const Prefix lines = prefix_sums(q, "smalti::count_rows", rows.size(), IsUsed{used + rows.first});
  return list(q, b, rows, lines.data(), {1, larger<Index>(lines.total, 1), 1});
}

Array<Index> Strips::offsets(const Queue& q, const StripList& entries) const {
  const Array<Index> result(q, count_ + 1);
  Index* offsets = result.data();
  const StripListing view = entries.view;
  const Index count = entries.sorted.count;
  parallel_for(
      q, "smalti::strip_offsets", result.size(),
      SMALTI_LAMBDA(Index strip) { offsets[strip] = first_not_below(view.keys, 0, count, view.order.key(strip, 0)); });
  return result;
}

Array<StripTask> Strips::tasks(const Queue& q, const Blocks& c) const {
  // A box's strips of b should stay in the L2 cache while a streams past them.
  const Index box_strips = getenv("BS") ? atoi(getenv("BS")) : 8; // TEMP
  const Index box_panels = getenv("BP") ? atoi(getenv("BP")) : 96; // TEMP
  const Prefix panels = prefix_sums(q, "smalti::count_panels", c.last_row - c.first_row,
                                    PartsOf{c.row_starts + c.first_row, Index{shape_.panel_groups} * cell_side});
  const Index* lines = panels.data();
  const StripList found = list(q, c, {c.first_row, c.last_row}, lines, {box_strips, box_panels, divide_up(panels.total, box_panels)});
  const Array<StripTask> result(q, found.sorted.count);
  StripTask* tasks = result.data();
  const StripListing view = found.view;
  parallel_for(
      q, "smalti::strip_tasks", result.size(), SMALTI_LAMBDA(Index i) {
        const Index p = view.first_blocks[i];
        tasks[i] = {p, static_cast<unsigned>(view.order.strip(view.keys[i])),
                    static_cast<unsigned>(view.order.line(view.keys[i]) - lines[c.rows[p] - c.first_row])};
      });
  return result;
}

}  // namespace smalti::detail::blocks
