// A team marks one row of the result in a bitmap of all rows, and counts its blocks and its work. Once the
// host has the totals, one scan over the bitmap writes every array of the pattern. Launches and the wait
// bound it.
#include "blocks/small_pattern.hpp"

#include <smalti/parallel.hpp>

#include "blocks/word_pairs.hpp"

namespace smalti::detail::blocks {
namespace {

constexpr int team_lanes = 128;
constexpr int lane_bits = 3;
constexpr int lanes = 1 << lane_bits;  // along a row of b

/// The bits of one piece of a word that is cut into 2 to the power `cuts`, so that lanes can share its
/// blocks.
SMALTI_FUNCTION Key bits_of_piece(Key word, int cuts, Index piece) {
  const int length = 64 >> cuts;
  return word & (~Key{0} >> (64 - length) << (piece * length));
}

struct Size {
  Index blocks, elements;
  SMALTI_FUNCTION Size& operator+=(const Size& o) {
    return *this = {blocks + o.blocks, elements + o.elements};
  }
};

struct MarkRow {
  Blocks a, b, extra;
  Words result;
  Key* bitmap;  // its words
  int cuts;     // of each, for the lanes

  SMALTI_FUNCTION void operator()(const Team& team, Size& size, Tally& tally) const {
    const Index row = team.league_rank();
    const Index words = Index{1} << result.word_bits;
    auto* const marks = team.team_scratch().take<unsigned>(2 * words);  // halves, for the quickest atomics
    const auto mark_row = [&](const Blocks& x, Index line) {
      parallel_for(ThreadVectorRange(team, x.begin(line), x.end(line)),
                   [&](Index p) { atomic_fetch_or(marks + x.columns[p] / 32, 1U << x.columns[p] % 32); });
    };
    parallel_for(TeamVectorRange(team, 2 * words), [&](Index w) { marks[w] = 0; });
    team.team_barrier();
    parallel_for(TeamThreadRange(team, a.begin(row), a.end(row)), [&](Index p) {
      const Index inner = a.columns[p];
      mark_row(b, inner);
      tally += Tally::of(b.end(inner) - b.begin(inner), a.height(row), a.width(inner));
    });
    if (extra.count > 0 && team.team_rank() == 0) mark_row(extra, row);
    team.team_barrier();
    parallel_for(TeamThreadRange(team, words), [&](Index w) {
      const Index place = row * words + w;
      const Key bits = Key{marks[2 * w + 1]} << 32U | marks[2 * w];
      single(PerThread(team), [&] { bitmap[place] = bits; });
      Index elements = 0;
      parallel_reduce(
          ThreadVectorRange(team, 1 << cuts),
          [&](int piece, Index& sum) { sum += result.elements(place, bits_of_piece(bits, cuts, piece)); },
          elements);
      size += {bits_set(bits), elements};
      tally.lookups += static_cast<double>(bits_set(bits) * (a.end(row) - a.begin(row)));
    });
  }
};

struct ListRows {
  Words bitmap;
  Index count;  // of words; the index after their pieces closes the arrays
  int cuts;
  Index* offsets;
  Index* starts;
  unsigned* rows;
  unsigned* columns;

  SMALTI_FUNCTION void operator()(Index i, Size& before, bool final) const {
    const Index w = i >> cuts;
    const Key bits = w < count ? bits_of_piece(bitmap.words[w], cuts, i - (w << cuts)) : 0;
    const Index row = bitmap.row(w);
    if (final && i == row << (bitmap.word_bits + cuts)) offsets[row] = before.blocks;
    if (final && w == count) starts[before.blocks] = before.elements;
    if (bits == 0) return;
    if (!final) {
      before += {bits_set(bits), bitmap.elements(w, bits)};
      return;
    }
    bitmap.for_each_column(w, bits, [&, height = bitmap.sizes.height(row)](unsigned column) {
      rows[before.blocks] = static_cast<unsigned>(row);
      columns[before.blocks] = column;
      starts[before.blocks] = before.elements;
      before += {1, height * bitmap.sizes.width(column)};
    });
  }
};

/// It visits each product of two blocks, and each word of the bitmap. A GPU has the lanes for many of both.
bool is_quicker(const Reach& reach, int word_bits, Index words, bool lone_threads) {
  const Blocks& a = reach.a;
  const Blocks& b = reach.b;
  if (a.count == 0 || b.count == 0 || larger(a.count, b.count) > 1 << 15 || word_bits > 6) return false;
  const Index products = a.count * b.count / b.last_row;
  return lone_threads ? products + words <= 1024 : products <= 1 << 21 && words <= 1 << 17;
}

/// With its arrays in one allocation, since each takes as long as half a launch.
Pattern allocate_pattern(const Queue& q, const Frame& frame, Size size) {
  const Index rows = frame.rows->sizes.count();
  const Index numbers = rows + 1 + size.blocks + 1;
  const Array<Index> all(q, numbers + size.blocks);
  Pattern pattern{
      arena_of(q), frame, {}, all.part<Index>(0, rows + 1), all.part<Index>(rows + 1, size.blocks + 1)};
  pattern.positions.rows = all.part<unsigned>(2 * numbers, size.blocks);
  pattern.positions.columns = all.part<unsigned>(2 * numbers + size.blocks, size.blocks);
  pattern.make_view(0, rows, size.elements);
  return pattern;
}

}  // namespace

std::optional<TalliedPattern> small_pattern(const Queue& q, const Reach& reach, Index most_words) {
  const Frame& frame = reach.frame;
  const int word_bits = word_bits_of(frame);
  const Index rows = frame.rows->sizes.count();
  const Index words = rows << word_bits;
  const bool lone = q.backend()->launcher().prefers_lone_threads();
  if (words > most_words || !is_quicker(reach, word_bits, words, lone)) return std::nullopt;

  auto* const memory = static_cast<Key*>(q.backend()->staging(words * sizeof(Key)));
  const Words bitmap{0, word_bits, nullptr, memory, frame.view()};
  Size size{};
  Tally tally{};
  parallel_reduce(q, "smalti::mark_rows",
                  TeamPolicy<LaunchBounds<team_lanes>>(rows, lone ? 1 : team_lanes / lanes, lone ? 1 : lanes)
                      .scratch_per_team(scratch_size<unsigned>(Index{2} << word_bits)),
                  MarkRow{reach.a, reach.b, reach.extra, bitmap, memory, lone ? 0 : lane_bits}, size, tally);
  const auto pattern = std::make_shared<const Pattern>(allocate_pattern(q, frame, size));
  const int cuts = lone || size.blocks <= 4 * words ? 0 : sparse::bits_for(divide_up(size.blocks, 4 * words));
  parallel_scan(q, "smalti::list_rows", (words << cuts) + 1,
                ListRows{bitmap, words, cuts, pattern->offsets.data(), pattern->starts.data(),
                         pattern->positions.rows.data(), pattern->positions.columns.data()});
  return TalliedPattern{pattern, tally};
}

}  // namespace smalti::detail::blocks
