// The pattern of R. A row of it is the union of its own entries that reach back, and of the rows of R that
// its other entries name. One depth of all groups at a time is written out as keys, sorted, and made
// distinct.
#include "sparse/condensation.hpp"

#include <smalti/parallel.hpp>

#include "sparse/keys.hpp"
#include "sparse/row_teams.hpp"

namespace smalti::detail::sparse {
namespace {

/// Lists the merged ranks by depth, and gives where each depth begins.
std::vector<Index> order_by_depth(const Queue& q, const System& system, unsigned* ranks, unsigned* slots) {
  const Index first = system.merged.first;
  const Index count = system.a.pattern.rows - first;
  const unsigned span = system.merged.span.levels;
  const unsigned* level = system.a.level;
  Keys sorted{{q, count}, {q, count}, count};
  Key* keys = sorted.keys.data();
  Index* numbers = sorted.numbers.data();
  parallel_for(
      q, "smalti::depth_keys", count,
      SMALTI_LAMBDA(Index i) { keys[i] = level[first + i] % span, numbers[i] = first + i; });
  sort(q, sorted, bits_for(span));
  numbers = sorted.numbers.data();
  parallel_for(
      q, "smalti::number_slots", count, SMALTI_LAMBDA(Index slot) {
        ranks[slot] = static_cast<unsigned>(numbers[slot]);
        slots[numbers[slot]] = static_cast<unsigned>(slot);
      });
  const Array<Index> starts(q, span + Index{1});
  find_rows(q, sorted.keys.data(), count, 0, span, 0, starts.data());
  return fetch(q, starts.data(), starts.size());
}

/// The keys of the rows of one depth, with their duplicates.
struct Expansion {
  System system;
  const unsigned* ranks;
  Index* starts;
  int column_bits;
  Key* keys;

  /// Calls `visit(columns, count)` for each list that row `i` is the union of.
  template <class Visit>
  SMALTI_FUNCTION void for_each_list(Index i, const Visit& visit) const {
    const LowerPattern& a = system.a.pattern;
    const Merged& r = system.merged;
    const Index rank = ranks[i];
    const Index inner = system.inner_start(rank);
    visit(a.columns + a.offsets[rank], inner - a.offsets[rank]);
    for (Index e = inner, end = a.left_end(rank); e < end; ++e) {
      const Index* offset = r.offsets + r.slots[a.columns[e]];
      visit(r.columns + offset[0], offset[1] - offset[0]);
    }
  }

  SMALTI_FUNCTION void operator()(Index i, Index& place, bool final) const {
    if (final) starts[i] = place;
    for_each_list(i, [&](const unsigned*, Index count) { place += count; });
  }

  SMALTI_FUNCTION void operator()(const Team& team, Index i) const {
    Key* to = keys + starts[i];
    for_each_list(i, [&](const unsigned* columns, Index count) {
      parallel_for(ThreadVectorRange(team, count),
                   [&](Index e) { to[e] = static_cast<Key>(i) << column_bits | columns[e]; });
      to += count;
    });
  }
};

struct MarkReaders {
  RankedTriangle a;
  unsigned* last_readers;
  SMALTI_FUNCTION void operator()(const Team& team, Index rank) const {
    parallel_for(ThreadVectorRange(team, a.pattern.offsets[rank], a.pattern.left_end(rank)),
                 [&](Index e) { atomic_fetch_max(last_readers + a.pattern.columns[e], a.level[rank]); });
  }
};

}  // namespace

Array<unsigned> find_last_readers(const Queue& q, const RankedTriangle& a) {
  const Array<unsigned> array = zeros<unsigned>(q, a.pattern.rows);
  for_each_row(q, "smalti::mark_readers", a.pattern.rows, lanes_for(a.pattern.entries, a.pattern.rows),
               MarkReaders{a, array.data()});
  return array;
}

std::optional<Condensation> Condensation::make(const Queue& q, ScalarType type, const RankedTriangle& a,
                                               Span span, const Array<unsigned>& last_readers,
                                               Index most_entries) {
  constexpr Lifetime lasting = Lifetime::lasting;
  const Index rows = a.pattern.rows;
  Condensation c;
  System system{a, {span, fetch(q, a.level_starts + span.levels)}};
  const Index slots = rows - system.merged.first;
  c.type_ = type;
  c.slots_ = {q, rows, lasting};
  c.ranks_ = {q, slots, lasting};
  c.offsets_ = {q, slots + 1, lasting};
  c.depth_starts_ = order_by_depth(q, system, c.ranks_.data(), c.slots_.data());
  system.merged.slots = c.slots_.data();
  system.merged.offsets = c.offsets_.data();

  Array<unsigned> columns(q, a.pattern.entries);
  Index entries = 0;
  const Array<Index> starts(q, slots);
  const int column_bits = bits_for(rows);
  for (unsigned depth = 0; depth < span.levels; ++depth) {
    const Index first = c.depth_starts_[depth];
    const Index count = c.depth_starts_[depth + 1] - first;
    system.merged.columns = columns.data();
    Expansion expansion{system, c.ranks_.data() + first, starts.data(), column_bits, nullptr};
    Keys all;
    parallel_scan(q, "smalti::count_fill", count, expansion, all.count);
    if (all.count > 2 * most_entries) return std::nullopt;
    all.keys = {q, all.count};
    expansion.keys = all.keys.data();
    for_each_row(q, "smalti::expand_fill", count, lanes_for(all.count, count), expansion);
    if (depth > 0) {
      sort(q, all, bits_for(count) + column_bits);
      all = distinct(q, all, false);
    }

    if (entries + all.count > most_entries) return std::nullopt;
    if (entries + all.count > columns.size())
      columns =
          columns.resized(q, entries, smaller(most_entries, 2 * (entries + all.count)), Lifetime::temporary);
    find_rows(q, all.keys.data(), all.count, column_bits, count, entries, c.offsets_.data() + first);
    take_columns(q, all.keys.data(), all.count, column_bits, columns.data() + entries);
    entries += all.count;
    c.depth_lanes_.push_back(lanes_for(all.count, count));
  }

  c.columns_ = columns.resized(q, entries, entries, lasting);
  c.values_ = {q, entries * size_of(type), lasting};
  c.growth_ = {q, rows, lasting};
  if (!span.condenses_all) c.last_readers_ = last_readers.resized(q, rows, rows, lasting);
  c.view_ = system.merged;
  c.view_.last_reader = c.last_readers_.data();
  c.view_.columns = c.columns_.data();
  c.view_.values = c.values_.data();
  return c;
}

}  // namespace smalti::detail::sparse
