// Moves a piece to and from the packed, column-major form in its computing type that the register tiles take.
#pragma once

#include <type_traits>

#include "backend/problems.hpp"

namespace smalti::detail::cpu {

void widen(const half* from, Index count, float* to);
void narrow(const float* from, Index count, half* to);

/// to[i + j * to_stride] = from[j + i * from_stride], for elements of 4, 8 or 16 bytes.
void transpose(Index bytes, Index rows, Index cols, const void* from, Index from_stride, void* to,
               Index to_stride);

/// Calls `visit(first, count, place)` for each contiguous run of a piece whose rows are contiguous.
template <class T, class Visit>
void for_each_run(const Piece<T>& piece, const Visit& visit) {
  if (piece.col_stride == piece.rows) return visit(piece.data, piece.rows * piece.cols, 0);
  for (Index j = 0; j < piece.cols; ++j) visit(&piece(0, j), piece.rows, j * piece.rows);
}

template <class T>
SumOf<T>* pack(const Piece<T>& from, SumOf<T>* to) {
  if (from.row_stride == 1) {
    for_each_run(from, [to](const T* run, Index count, Index place) {
      if constexpr (std::is_same_v<T, half>) {
        widen(run, count, to + place);
      } else {
        __builtin_memcpy(to + place, run, count * sizeof(T));
      }
    });
    return to;
  }
  if (!std::is_same_v<T, half> && from.col_stride == 1) {
    transpose(sizeof(T), from.rows, from.cols, from.data, from.row_stride, to, from.rows);
    return to;
  }
  constexpr Index band = 8;  // rows that are read side by side, so that each cache line is fetched once
  Index i = 0;
  for (; i + band <= from.rows; i += band) {
    for (Index j = 0; j < from.cols; ++j) {
      for (Index r = i; r < i + band; ++r) to[r + j * from.rows] = SumOf<T>(from(r, j));
    }
  }
  for (; i < from.rows; ++i) {
    for (Index j = 0; j < from.cols; ++j) to[i + j * from.rows] = SumOf<T>(from(i, j));
  }
  return to;
}

template <class T>
void unpack(const SumOf<T>* from, const Piece<T>& to) {
  if constexpr (std::is_same_v<T, half>) {
    if (to.row_stride == 1)
      return for_each_run(to, [from](T* run, Index count, Index place) { narrow(from + place, count, run); });
  }
  for (Index j = 0; j < to.cols; ++j) {
    for (Index i = 0; i < to.rows; ++i) to(i, j) = T(from[i + j * to.rows]);
  }
}

}  // namespace smalti::detail::cpu
