// Work is dealt by entries and not by rows, so that no row is too long for it.
#include "sparse/arrange.hpp"

#include <smalti/parallel.hpp>

#include "sparse/keys.hpp"

namespace smalti::detail::sparse {
namespace {

/// The entries that share one search for their row. More would suit the CPU, and fewer a GPU.
constexpr Index run_length = 16;

struct Bounds {
  Index least, most;
};

struct OffsetCheck {
  Csr a;
  SMALTI_FUNCTION Bounds bounds(Index i, Index previous) const {
    const Index end = a.entries + a.base;
    return {i == a.rows ? end : previous, i == 0 ? a.base : end};
  }
  SMALTI_FUNCTION void operator()(Index i, Index& first_bad) const {
    const Bounds allowed = bounds(i, i == 0 ? a.base : integer_at(a.offsets, i - 1));
    const Index offset = integer_at(a.offsets, i);
    if (offset < allowed.least || offset > allowed.most) first_bad = smaller(first_bad, i);
  }
};

struct ColumnCheck {
  Csr a;
  SMALTI_FUNCTION void operator()(Index i, Index& first_bad) const {
    const Index column = integer_at(a.columns, i);
    if (column < a.base || column - a.base >= a.cols) first_bad = smaller(first_bad, i);
  }
};

/// A negative 32-bit number reads as a huge one. Messages show it as the user most likely wrote it.
Index as_written(const Queue& q, const Integers& array, Index i) {
  if (array.wide) return fetch(q, static_cast<const Index*>(array.data) + i);
  return fetch(q, static_cast<const int*>(array.data) + i);
}

/// A scan over runs of entries, and then over the diagonal entries to be filled in.
struct MakeKeys {
  Csr a;
  Selection selection;
  int column_bits;
  Index runs;
  Key* keys;
  Index* sources;

  SMALTI_FUNCTION void emit(Index row, Index column, Index source, Index& place, bool final) const {
    if (final) {
      if (selection.ranks != nullptr) row = selection.ranks[row], column = selection.ranks[column];
      keys[place] = static_cast<Key>(row) << column_bits | static_cast<Key>(column);
      sources[place] = source;
    }
    ++place;
  }

  SMALTI_FUNCTION void operator()(Index run, Index& place, bool final) const {
    if (run >= runs) return emit(run - runs, run - runs, a.entries, place, final);
    // An upper triangle is read backwards, so that sorted rows stay sorted.
    const bool upper = selection.part == Selection::upper;
    const Index first = (upper ? runs - 1 - run : run) * run_length;
    const Index count = smaller(run_length, a.entries - first);
    const Index first_row = row_of_entry(a, first);
    for (Index e = 0, stored_row = first_row; e < count; ++e) {
      const Index entry = first + (upper ? count - 1 - e : e);
      stored_row = row_of_entry(a, entry, upper ? first_row : stored_row);
      const Index stored_column = integer_at(a.columns, entry) - a.base;
      Index row = a.transposed ? stored_column : stored_row;
      Index column = a.transposed ? stored_row : stored_column;
      if (upper) row = a.rows - 1 - row, column = a.rows - 1 - column;
      if (selection.part == Selection::whole || column <= row) emit(row, column, entry, place, final);
      if (selection.part == Selection::mirrored && column < row) emit(column, row, entry, place, final);
    }
  }
};

struct CountDisorder {
  const Key* keys;
  SMALTI_FUNCTION void operator()(Index i, Index& descents, Index& repeats) const {
    descents += keys[i] < keys[i - 1] ? 1 : 0;
    repeats += keys[i] == keys[i - 1] ? 1 : 0;
  }
};

struct Narrow {
  const Index* from;
  unsigned* to;
  SMALTI_FUNCTION void operator()(Index i) const { to[i] = static_cast<unsigned>(from[i]); }
};

}  // namespace

std::optional<BadIndex> find_bad_index(const Queue& q, const Csr& a) {
  Index place = 0;
  parallel_reduce(q, "smalti::check_offsets", a.rows + 1, OffsetCheck{a}, Min(place));
  if (place <= a.rows) {
    const Bounds allowed =
        OffsetCheck{a}.bounds(place, place == 0 ? a.base : as_written(q, a.offsets, place - 1));
    return BadIndex{true, place, as_written(q, a.offsets, place), allowed.least, allowed.most};
  }
  parallel_reduce(q, "smalti::check_columns", a.entries, ColumnCheck{a}, Min(place));
  if (place >= a.entries) return std::nullopt;
  return BadIndex{false, place, as_written(q, a.columns, place), a.base, a.cols - 1 + a.base};
}

OwnedPattern arrange(const Queue& q, const Csr& a, const Selection& selection, Lifetime lifetime) {
  const Index rows = a.transposed ? a.cols : a.rows;
  const int column_bits = bits_for(a.transposed ? a.rows : a.cols);
  const Index filled = selection.fills_diagonal ? rows : 0;
  const Index most = a.entries * (selection.part == Selection::mirrored ? 2 : 1) + filled;
  const Index runs = divide_up(a.entries, run_length);
  Keys all{{q, most}, {q, most}};
  parallel_scan(q, "smalti::make_keys", runs + filled,
                MakeKeys{a, selection, column_bits, runs, all.keys.data(), all.numbers.data()}, all.count);

  Index descents = 0;
  Index repeats = 0;
  parallel_reduce(q, "smalti::count_disorder", RangePolicy(1, larger<Index>(all.count, 1)),
                  CountDisorder{all.keys.data()}, descents, repeats);
  if (descents > 0) sort(q, all, bits_for(rows) + column_bits);
  const Keys entries = descents + repeats > 0 ? distinct(q, all, true) : all;

  const bool wide = a.entries > Index{~0U};
  OwnedPattern p{{},
                 {q, rows + 1, lifetime},
                 {q, entries.count, lifetime},
                 {q, all.count * Integers{nullptr, wide}.element_bytes(), lifetime},
                 {}};
  find_rows(q, entries.keys.data(), entries.count, column_bits, rows, 0, p.offsets.data());
  take_columns(q, entries.keys.data(), entries.count, column_bits, p.columns.data());
  if (wide) {
    q.backend()->copy(all.numbers.data(), p.sources.bytes(), p.sources.data());
  } else {
    parallel_for(q, "smalti::narrow", all.count,
                 Narrow{all.numbers.data(), reinterpret_cast<unsigned*>(p.sources.data())});
  }
  if (entries.count < all.count)
    p.source_offsets = entries.numbers.resized(q, entries.count + 1, entries.count + 1, lifetime);
  p.view = {rows,
            entries.count,
            p.offsets.data(),
            p.columns.data(),
            {p.sources.data(), wide},
            p.source_offsets.data()};
  return p;
}

}  // namespace smalti::detail::sparse
