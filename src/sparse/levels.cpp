#include "sparse/levels.hpp"

#include <smalti/parallel.hpp>

#include "sparse/keys.hpp"

namespace smalti::detail::sparse {
namespace {

/// Teams may not wait for each other, so one does it all, with a row for each thread at a time. The threads
/// take the entries that name earlier turns together, and one of them then takes the rest.
struct LevelsInOneTeam {
  SparsePattern pattern;
  unsigned* level;

  /// Goes on from entry `e` while the columns are below `bound`, and gives where it stopped.
  SMALTI_FUNCTION Index advance(Index row, Index e, Index bound) const {
    unsigned own = level[row];
    for (; e < pattern.offsets[row + 1] && pattern.columns[e] < bound; ++e)
      own = larger(own, level[pattern.columns[e]] + 1);
    level[row] = own;
    return e;
  }

  SMALTI_FUNCTION void operator()(const Team& team) const {
    Index* stops = team.team_scratch().take<Index>(team.team_size());
    for (Index first = 0; first < pattern.rows; first += team.team_size()) {
      const Index last = smaller(pattern.rows, first + team.team_size());
      if (const Index row = first + team.team_rank(); row < last) {
        level[row] = 0;
        stops[row - first] = advance(row, pattern.offsets[row], first);
      }
      team.team_barrier();
      single(PerTeam(team), [&] {
        for (Index row = first + 1; row < last; ++row) advance(row, stops[row - first], row);
      });
      team.team_barrier();
    }
  }
};

}  // namespace

Levels find_levels(const Queue& q, const SparsePattern& pattern) {
  Levels levels{{q, pattern.rows}};
  unsigned* level = levels.of_row.data();
  if (goes_by_levels(q)) {
    constexpr int most_threads = 256;
    parallel_for(q, "smalti::find_levels",
                 TeamPolicy<LaunchBounds<most_threads>>(1, auto_size)
                     .scratch_per_team(scratch_size<Index>(most_threads)),
                 LevelsInOneTeam{pattern, level});
  } else {
    q.backend()->waiting_kernels()->find_levels(pattern, level);
  }
  parallel_reduce(
      q, "smalti::count_levels", pattern.rows,
      SMALTI_LAMBDA(Index row, Index & count) { count = larger<Index>(count, level[row] + 1); },
      Max(levels.count));
  return levels;
}

LevelOrder order_by_level(const Queue& q, const Levels& levels) {
  const Index count = levels.of_row.size();
  Keys sorted{{q, count}, {q, count}, count};
  const unsigned* of_row = levels.of_row.data();
  Key* keys = sorted.keys.data();
  Index* numbers = sorted.numbers.data();
  parallel_for(
      q, "smalti::level_keys", count,
      SMALTI_LAMBDA(Index row) { keys[row] = of_row[row], numbers[row] = row; });
  sort(q, sorted, bits_for(levels.count));

  const LevelOrder order{{q, count, Lifetime::lasting},
                         {q, count, Lifetime::lasting},
                         {q, levels.count + 1, Lifetime::lasting},
                         {q, count}};
  find_rows(q, sorted.keys.data(), count, 0, levels.count, 0, order.starts.data());
  numbers = sorted.numbers.data();
  unsigned* rows = order.rows.data();
  unsigned* level = order.level.data();
  unsigned* ranks = order.ranks.data();
  parallel_for(
      q, "smalti::rank_rows", count, SMALTI_LAMBDA(Index rank) {
        const Index row = numbers[rank];
        rows[rank] = static_cast<unsigned>(row);
        level[rank] = of_row[row];
        ranks[row] = static_cast<unsigned>(rank);
      });
  return order;
}

}  // namespace smalti::detail::sparse
