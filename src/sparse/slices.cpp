// Rows are sorted by level, then by kind, then by the lanes that they need, and each run of alike rows is cut
// into slices.
#include "sparse/slices.hpp"

#include <smalti/parallel.hpp>

#include "backend/dispatch.hpp"
#include "sparse/keys.hpp"
#include "sparse/row_teams.hpp"

namespace smalti::detail::sparse {
namespace {

// A key is a level, a kind and the bits of the lanes.
constexpr int lane_field = 3;
constexpr int level_shift = lane_field + 2;

// A slice starts to poll for its own unknowns once its gate is known. An earlier gate means more polling,
// which slows the producers, and a later one delays the slice. Long condensed rows all poll the same few
// unknowns.
SMALTI_FUNCTION unsigned gate_levels(const Slice& slice) {
  return slice.kind == Equation::condensed && slice.lane_bits >= 3 ? 1 : 2;
}
constexpr Index gate_slices = 4096;

SMALTI_FUNCTION unsigned lane_bits_for(Index length) {
  unsigned bits = 0;
  while (bits < slice_lane_bits && Index{slice_batch} << bits < length) ++bits;
  return bits;
}

SMALTI_FUNCTION Index level_start(const Key* keys, Index count, Key level) {
  return first_not_below(keys, 0, count, level << level_shift);
}

Keys sort_rows(const Queue& q, const System& system) {
  const Index count = system.size();
  Keys sorted{{q, count}, {q, count}, count};
  Key* keys = sorted.keys.data();
  Index* unknowns = sorted.numbers.data();
  const Index most_levels = system.a.levels + system.merged.span.levels + 1;
  // For each level and kind: its rows, up to a little more than two slices can hold, and the most bits of
  // lanes.
  const Array<unsigned> tallies = zeros<unsigned>(q, 2 * (most_levels << 2));
  unsigned* tally = tallies.data();

  parallel_for(
      q, "smalti::row_keys", count, SMALTI_LAMBDA(Index unknown) {
        const System::Row row = system.row(unknown);
        const Key run = Key{row.level} << 2 | static_cast<Key>(row.kind);
        const unsigned bits = lane_bits_for(row.length);
        keys[unknown] = run << lane_field | bits;
        unknowns[unknown] = unknown;
        if (atomic_load(tally + 2 * run) <= 2 * slice_lanes) atomic_fetch_add(tally + 2 * run, 1);
        atomic_fetch_max(tally + 2 * run + 1, bits);
      });
  // The few rows of a narrow level get more lanes than they need, where that lets them share a slice.
  parallel_for(
      q, "smalti::widen_rows", count, SMALTI_LAMBDA(Index unknown) {
        const Key run = keys[unknown] >> lane_field;
        unsigned bits = tally[2 * run + 1];
        while (bits > 0 && tally[2 * run] << bits > 2 * slice_lanes) --bits;
        keys[unknown] = larger(keys[unknown], run << lane_field | bits);
      });
  sort(q, sorted, bits_for(most_levels) + level_shift);
  return sorted;
}

/// A scan over the positions. It only counts while `slices` is null.
struct CutSlices {
  System system;
  const Key* keys;
  const Index* unknowns;
  Index count;
  Slice* slices;

  SMALTI_FUNCTION void operator()(Index position, Index& place, bool final) const {
    const Key key = keys[position];
    const auto bits = static_cast<unsigned char>(key & ((1 << lane_field) - 1));
    const int most_rows = slice_lanes >> bits;
    if ((position - first_not_below(keys, 0, position, key)) % most_rows != 0) return;
    if (final && slices != nullptr) {
      Slice slice{};
      slice.first = static_cast<unsigned>(position);
      slice.level = static_cast<unsigned>(key >> level_shift);
      slice.level_end = static_cast<unsigned>(level_start(keys, count, slice.level + Key{1}));
      slice.lane_bits = bits;
      for (Index at = position; slice.rows < most_rows && at < count && keys[at] == key; ++at, ++slice.rows) {
        const System::Row row = system.row(unknowns[at]);
        slice.kind = row.kind;
        slice.depth = larger(slice.depth, static_cast<unsigned>(divide_up(row.length, 1 << bits)));
      }
      slices[place] = slice;
    }
    ++place;
  }
};

/// Sets the offsets and gates. Gives the number of entries.
Index link_slices(const Queue& q, const Keys& sorted, const Array<Slice>& array) {
  Slice* slices = array.data();
  const Key* keys = sorted.keys.data();
  const Index count = sorted.count;
  Index entries = 0;
  parallel_scan(
      q, "smalti::link_slices", array.size(),
      SMALTI_LAMBDA(Index s, Index & offset, bool final) {
        Slice& slice = slices[s];
        if (final) {
          const unsigned back = gate_levels(slice);
          const Index by_level = slice.level > back ? level_start(keys, count, slice.level - back) : 0;
          const Index by_count = s >= gate_slices ? slices[s - gate_slices].first : 0;
          slice.gate = static_cast<unsigned>(larger(by_level, by_count) - 1);
          slice.offset = offset;
        }
        offset += Index{slice.depth} * slice.width();
      },
      entries);
  return entries;
}

/// One lane of one slice.
struct Lane {
  Slice slice;
  unsigned row;
  unsigned part;

  SMALTI_FUNCTION Lane(const SlicedTriangle& a, Index point)
      : slice(a.slices[point / slice_lanes]),
        row(static_cast<unsigned>(point % slice_lanes) >> slice.lane_bits),
        part(static_cast<unsigned>(point) & ((1U << slice.lane_bits) - 1)) {}
  SMALTI_FUNCTION bool has_row() const { return row < slice.rows; }
  SMALTI_FUNCTION unsigned position() const { return slice.first + row; }
};

struct FillColumns {
  System system;
  SlicedTriangle a;
  const unsigned* unknowns;
  const unsigned* positions;
  unsigned* rows;
  unsigned* columns;

  SMALTI_FUNCTION void operator()(Index point, Index& reach) const {
    const Lane lane(a, point);
    if (!lane.has_row()) return;
    const System::Row row = system.row(unknowns[lane.position()]);
    if (lane.part == 0) rows[lane.position()] = static_cast<unsigned>(system.a.row(row.rank));
    for (Index e = lane.part; e < Index{lane.slice.depth} << lane.slice.lane_bits;
         e += 1 << lane.slice.lane_bits) {
      const unsigned column = e < row.length ? positions[system.column(row, e)] : no_column;
      columns[lane.slice.entry(lane.row, e)] = column;
      reach = larger(reach, Index{lane.slice.level_end} - column);
    }
  }
};

template <class T>
struct FillValues {
  System system;
  SlicedTriangle a;
  const unsigned* unknowns;
  Dense values;
  const SolveStatus* status;

  SMALTI_FUNCTION void operator()(Index point) const {
    const Lane lane(a, point);
    if (!lane.has_row()) return;
    const System::Row row = system.row(unknowns[lane.position()]);
    for (Index e = lane.part; e < row.length; e += 1 << lane.slice.lane_bits)
      static_cast<T*>(a.values)[lane.slice.entry(lane.row, e)] = system.factor<T>(values, row, e);
    if (lane.part != 0) return;
    const T diagonal =
        row.kind == Equation::condensed ? number<T>(1) : system.a.pattern.diagonal<T>(values, row.rank);
    static_cast<T*>(a.pivots)[lane.position()] = status->divides != 0 ? diagonal : number<T>(1) / diagonal;
  }
};

void measure(const Queue& q, const Array<Slice>& array, SlicedShape& shape) {
  const Slice* slices = array.data();
  parallel_reduce(
      q, "smalti::measure_slices", array.size(),
      SMALTI_LAMBDA(Index s, Index & batches, Index & levels, Index & deepest, Index & widest, double& path) {
        const Slice slice = slices[s];
        batches += larger(1U, divide_up(slice.depth, slice_batch));
        levels = larger<Index>(levels, slice.level + Index{1});
        deepest = larger<Index>(deepest, slice.depth);
        widest = larger<Index>(widest, slice.level_end - slice.first);
        if (slice.first + slice.rows == slice.level_end)
          path += static_cast<double>(Index{slice.depth} << slice.lane_bits);
      },
      shape.batches, Max(shape.levels), Max(shape.deepest), Max(shape.widest), shape.path_entries);
}

LevelSchedule schedule_slices(const Queue& q, const SlicedTriangle& a) {
  const Array<Index> array(q, a.shape.levels + 1, Lifetime::lasting);
  Index* starts = array.data();
  parallel_for(
      q, "smalti::schedule_slices", array.size(), SMALTI_LAMBDA(Index level) {
        starts[level] = bisect(0, a.slice_count, [&](Index s) { return a.slices[s].level < level; });
      });
  return {q, array};
}

/// Lists the unknowns by position, and gives the positions by unknown.
Array<unsigned> number_unknowns(const Queue& q, const Keys& sorted, unsigned* unknowns) {
  const Array<unsigned> array(q, sorted.count);
  unsigned* positions = array.data();
  const Index* order = sorted.numbers.data();
  parallel_for(
      q, "smalti::number_unknowns", sorted.count, SMALTI_LAMBDA(Index position) {
        unknowns[position] = static_cast<unsigned>(order[position]);
        positions[order[position]] = static_cast<unsigned>(position);
      });
  return array;
}

}  // namespace

Slices::Slices(const Queue& q, ScalarType type, const System& system) : type_(type) {
  constexpr Lifetime lasting = Lifetime::lasting;
  const Keys sorted = sort_rows(q, system);
  CutSlices cut{system, sorted.keys.data(), sorted.numbers.data(), sorted.count, nullptr};
  Index count = 0;
  parallel_scan(q, "smalti::count_slices", sorted.count, cut, count);
  slices_ = {q, count, lasting};
  cut.slices = slices_.data();
  parallel_scan(q, "smalti::cut_slices", sorted.count, cut, count);

  SlicedShape shape{.rows = sorted.count, .entries = link_slices(q, sorted, slices_)};
  measure(q, slices_, shape);
  unknowns_ = {q, shape.rows, lasting};
  rows_ = {q, shape.rows, lasting};
  columns_ = {q, shape.entries, lasting};
  values_ = {q, shape.entries * size_of(type), lasting};
  pivots_ = {q, shape.rows * size_of(type), lasting};
  view_ = {shape,          slices_.data(), static_cast<unsigned>(count), rows_.data(), columns_.data(),
           values_.data(), pivots_.data()};
  const Array<unsigned> positions = number_unknowns(q, sorted, unknowns_.data());
  parallel_reduce(
      q, "smalti::fill_columns", count * slice_lanes,
      FillColumns{system, view_, unknowns_.data(), positions.data(), rows_.data(), columns_.data()},
      Max(view_.shape.reach));
  if (goes_by_levels(q)) schedule_ = schedule_slices(q, view_);
}

void Slices::fill(const Queue& q, const System& system, const Dense& values,
                  const SolveStatus* status) const {
  with_blas_type(type_, [&]<class T>(T) {
    parallel_for(q, "smalti::fill_values", slices_.size() * slice_lanes,
                 FillValues<T>{system, view_, unknowns_.data(), values, status});
  });
}

}  // namespace smalti::detail::sparse
