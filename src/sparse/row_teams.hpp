// Launches that several parts of the set-up share.
#pragma once

#include <smalti/parallel.hpp>

#include "sparse/array.hpp"

namespace smalti::detail::sparse {

/// The lanes that suit a row, given the entries of so many rows. Few rows get them all, to finish sooner.
inline int lanes_for(Index entries, Index rows) {
  constexpr Index few = 8192;
  return rows <= few ? 32 : 1 << smaller(5, bits_for(divide_up(entries, 2 * rows)));
}

template <class Body>
struct RowsOfTeam {
  Index rows;
  Index per_team;
  Body body;

  SMALTI_FUNCTION void operator()(const Team& team) const {
    const Index first = team.league_rank() * per_team;
    parallel_for(TeamThreadRange(team, first, smaller(rows, first + per_team)),
                 [&](Index row) { body(team, row); });
  }
};

/// Calls `body(team, row)` for each row, in one thread of `lanes` vector lanes.
template <class Body>
void for_each_row(const Queue& q, const char* label, Index rows, int lanes, const Body& body) {
  constexpr int team_lanes = 128;
  const int per_team = team_lanes / lanes;
  parallel_for(q, label, TeamPolicy<LaunchBounds<team_lanes>>(divide_up(rows, per_team), auto_size, lanes),
               RowsOfTeam<Body>{rows, per_team, body});
}

template <class T>
struct Clear {
  T* data;
  SMALTI_FUNCTION void operator()(Index i) const { data[i] = {}; }
};

/// A temporary array.
template <class T>
Array<T> zeros(const Queue& q, Index size) {
  const Array<T> array(q, size);
  parallel_for(q, "smalti::clear", size, Clear<T>{array.data()});
  return array;
}

}  // namespace smalti::detail::sparse
