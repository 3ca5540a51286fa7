// Walks a tile in the order of its memory, so that neighbouring lanes touch neighbouring elements.
#pragma once

#include <smalti/parallel.hpp>

#include "backend/problems.hpp"

namespace smalti::detail::portable {

inline constexpr int tile_lanes = 16;

/// Has the team call `visit(i, j)` for each element of a piece.
template <class T, class Visit>
SMALTI_FUNCTION void for_each_element(const Team& team, const Piece<T>& piece, const Visit& visit) {
  const auto rows = static_cast<int>(piece.rows);
  const auto cols = static_cast<int>(piece.cols);
  if (magnitude(piece.row_stride) <= magnitude(piece.col_stride) ? rows > 1 : cols == 1) {
    parallel_for(TeamThreadRange(team, cols),
                 [&](int j) { parallel_for(ThreadVectorRange(team, rows), [&](int i) { visit(i, j); }); });
  } else {
    parallel_for(TeamThreadRange(team, rows),
                 [&](int i) { parallel_for(ThreadVectorRange(team, cols), [&](int j) { visit(i, j); }); });
  }
}

}  // namespace smalti::detail::portable
