// Walks a tile in the order of its memory, so that neighbouring lanes touch neighbouring elements.
#pragma once

#include <smalti/parallel.hpp>

#include "backend/problems.hpp"

namespace smalti::detail::portable {

inline constexpr int tile_lanes = 16;

/// Whether a piece's memory goes down its columns.
template <class T>
SMALTI_FUNCTION bool runs_down(const Piece<T>& piece) {
  return magnitude(piece.row_stride) <= magnitude(piece.col_stride) ? piece.rows > 1 : piece.cols == 1;
}

/// Has the team call `visit(i, j)` for each element of a piece.
template <class T, class Visit>
SMALTI_FUNCTION void for_each_element(const Team& team, const Piece<T>& piece, const Visit& visit) {
  const auto rows = static_cast<int>(piece.rows);
  const auto cols = static_cast<int>(piece.cols);
  if (runs_down(piece)) {
    parallel_for(TeamThreadRange(team, cols),
                 [&](int j) { parallel_for(ThreadVectorRange(team, rows), [&](int i) { visit(i, j); }); });
  } else {
    parallel_for(TeamThreadRange(team, rows),
                 [&](int i) { parallel_for(ThreadVectorRange(team, cols), [&](int j) { visit(i, j); }); });
  }
}

}  // namespace smalti::detail::portable
