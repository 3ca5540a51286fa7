// Checked problems, as back ends receive them, and how kernels read their parts.
// Free of standard includes, so that NVRTC can read it.
#pragma once

#include "backend/arithmetic.hpp"

namespace smalti::detail {

/// One item of a mixed batch, as the device finds it.
struct Item {
  void* data;
  Index rows, cols, row_stride, col_stride;
};

struct Tile {
  Index item;
  Index row, col;  ///< Of its first element.
};

/// Square tiles that cover every item of an output.
struct Tiles {
  int side;
  Index count;
  const Tile* table;  ///< Null if the items have one shape.
};

/// c = alpha a b + beta z for each item that the mask admits. z is often c itself. GEMV is the case of one
/// column, and GER that of an inner size of 1. The output is not empty, and unless it is mixed, its rows are
/// its shorter stride. Where the host knows that alpha or the inner size is 0, both are.
struct GemmProblem {
  ScalarType type;
  Factor alpha;
  Factor beta;
  Dense a;
  Dense b;
  Dense z;
  Dense c;
  Mask mask;
  bool tf32;
  Tiles tiles;  ///< Of c.
};

inline constexpr int copy_tile_side = 32;

/// to = from, or if it `adds`, to += alpha from. Only a plain copy may change the type.
struct CopyProblem {
  ScalarType from_type;
  ScalarType to_type;
  bool adds;
  Factor alpha;
  Dense from;
  Dense to;
  Mask mask;
  Tiles tiles;  ///< Of `to`.
};

/// Where a number goes: to a variable of the host's, or to the device's memory.
struct ScalarResult {
  void* address;
  bool on_device;
};

/// The dot product of two single matrices of one shape, which may be empty, or the norm of x, which y
/// repeats.
struct ReductionProblem {
  enum class Kind { dot, norm } kind;
  ScalarType type;
  Dense x;
  Dense y;
  ScalarResult result;
};

/// y = alpha a x + beta y, where y is not empty and a has entries.
struct SpmmProblem {
  ScalarType type;
  Factor alpha;
  Factor beta;
  Csr a;
  Dense x;
  Dense y;
  Index longest_row;  ///< No row of a has more entries.
};

/// `count` contiguous elements.
constexpr Dense contiguous(const void* data, Index count) { return {data, 1, count, 1, 0, 1, 0}; }

constexpr bool is_contiguous(const Dense& a) {
  return !a.indirect && a.count == 1 && a.cols == 1 && a.row_stride == 1;
}

/// A matrix's values as it is to be read.
constexpr Dense values_of(const Csr& a) {
  Dense values = contiguous(a.values, a.entries);
  values.conjugate = a.conjugate;
  return values;
}

SMALTI_FUNCTION constexpr bool is_mixed(const Dense& a) { return a.shapes != nullptr; }
SMALTI_FUNCTION constexpr bool is_mixed(const GemmProblem& p) {
  return is_mixed(p.a) || is_mixed(p.b) || is_mixed(p.c);
}
SMALTI_FUNCTION constexpr bool is_empty(const Dense& a) { return a.count == 0 || a.rows == 0 || a.cols == 0; }

/// Element (0, 0) of an item of a batch that is not mixed. Only an output may be written through it.
template <class T>
SMALTI_FUNCTION inline T* item_data(const Dense& a, Index item) {
  void* data = const_cast<void*>(a.data);
  return a.indirect ? static_cast<T* const*>(data)[item] : static_cast<T*>(data) + item * a.item_stride;
}

/// One item of any batch, or a part of it.
template <class T>
struct Piece {
  T* data;
  Index rows, cols, row_stride, col_stride;

  SMALTI_FUNCTION T& operator()(Index i, Index j) const { return data[i * row_stride + j * col_stride]; }
  SMALTI_FUNCTION Piece transposed() const { return {data, cols, rows, col_stride, row_stride}; }
  /// The part from (i, j) on, of at most the given size.
  SMALTI_FUNCTION Piece block(Index i, Index j, Index most_rows, Index most_cols) const {
    return {data + i * row_stride + j * col_stride, smaller(most_rows, rows - i),
            smaller(most_cols, cols - j), row_stride, col_stride};
  }
};

template <class T>
SMALTI_FUNCTION inline Piece<T> piece_of(const Dense& a, Index item) {
  if (!is_mixed(a)) return {item_data<T>(a, item), a.rows, a.cols, a.row_stride, a.col_stride};
  const Item own = static_cast<const Item*>(a.data)[item];
  const Piece<T> piece{static_cast<T*>(own.data), own.rows, own.cols, own.row_stride, own.col_stride};
  return a.swapped ? piece.transposed() : piece;
}

/// The tiles of a batch whose items have one shape.
inline Tiles even_tiles(const Dense& output, int side) {
  return {side, output.count * divide_up(output.rows, side) * divide_up(output.cols, side), nullptr};
}

/// a / b of non-negative numbers. A GPU divides several times faster in 32 bits.
SMALTI_FUNCTION inline Index quotient(Index a, Index b) {
  return (a | b) >> 32 == 0 ? Index{static_cast<unsigned>(a) / static_cast<unsigned>(b)} : a / b;
}

/// Tile `t` of the output that the tiles cover.
SMALTI_FUNCTION inline Tile tile_of(const Tiles& tiles, const Dense& output, Index t) {
  if (tiles.table != nullptr) {
    const Tile tile = tiles.table[t];
    return output.swapped ? Tile{tile.item, tile.col, tile.row} : tile;
  }
  const Index down = quotient(output.rows + tiles.side - 1, tiles.side);
  const Index across = quotient(output.cols + tiles.side - 1, tiles.side);
  const Index column = quotient(t, down);
  const Index item = quotient(column, across);
  return {item, (t - column * down) * tiles.side, (column - item * across) * tiles.side};
}

template <class T>
SMALTI_FUNCTION inline SumOf<T> factor_value(const Factor& factor, Index item) {
  if (factor.in_memory) return SumOf<T>(static_cast<const T*>(factor.values)[item * factor.stride]);
  return number<SumOf<T>>(factor.real, factor.imag);
}

/// Whether the host knows the factor to be `value`.
SMALTI_FUNCTION constexpr bool is_known(const Factor& factor, double value) {
  return !factor.in_memory && factor.real == value && factor.imag == 0;
}

SMALTI_FUNCTION inline bool admits(const Mask& mask, Index item) {
  if (mask.bytes == 0) return true;
  if (mask.bytes == 1) return static_cast<const char*>(mask.flags)[item * mask.stride] != 0;
  if (mask.bytes == 4) return static_cast<const int*>(mask.flags)[item * mask.stride] != 0;
  return static_cast<const Index*>(mask.flags)[item * mask.stride] != 0;
}

SMALTI_FUNCTION inline Index integer_at(const Integers& integers, Index i) {
  if (integers.wide) return static_cast<const Index*>(integers.data)[i];
  return static_cast<const unsigned*>(integers.data)[i];
}

constexpr Index size_of(ScalarType type) {
  return type == ScalarType::f16 ? 2 : type == ScalarType::f32 ? 4 : type == ScalarType::c64 ? 16 : 8;
}
constexpr bool is_complex_type(ScalarType type) { return type == ScalarType::c32 || type == ScalarType::c64; }

constexpr Index alignment_of(ScalarType type) { return size_of(type) / (is_complex_type(type) ? 2 : 1); }
constexpr bool is_single_type(ScalarType type) { return type == ScalarType::f32 || type == ScalarType::c32; }

/// Up to `most` columns of a matrix, from `first` on.
inline Dense some_columns(Dense a, ScalarType type, Index first, Index most) {
  a.data = static_cast<const char*>(a.data) + first * a.col_stride * size_of(type);
  a.cols = smaller(most, a.cols - first);
  return a;
}

constexpr bool same_layout(const Dense& a, const Dense& b) {
  return a.row_stride == b.row_stride && a.col_stride == b.col_stride && a.item_stride == b.item_stride &&
         a.indirect == b.indirect && a.swapped == b.swapped;
}
constexpr bool is_in_place(const GemmProblem& p) { return p.z.data == p.c.data && same_layout(p.z, p.c); }

/// Makes it c' = alpha b' a' + beta z'.
inline void turn(GemmProblem& p) {
  const Dense a = p.a;
  p.a = transposed(p.b);
  p.b = transposed(a);
  p.z = transposed(p.z);
  p.c = transposed(p.c);
}

/// Whether the contiguous rows of one array become the contiguous columns of another, in the same type.
constexpr bool is_transposition(const CopyProblem& p) {
  return !p.adds && p.from_type == p.to_type && !is_mixed(p.from) && !is_mixed(p.to) &&
         p.from.col_stride == 1 && p.to.row_stride == 1;
}

}  // namespace smalti::detail
