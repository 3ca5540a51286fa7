// Elimination with partial pivoting on a panel of each item's columns, which may be all of them.
//
// Rows stay where they are, and each carries its position, which is where LAPACK's swaps would have put it.
// LU updates the rows that are still to come, and an inverse updates all, by Gauss and Jordan's method. A
// finished column holds the multipliers and the pivot. In a whole inverse it holds the step's own column of
// the result instead, whose rows are divided by their pivots at the end.
#pragma once

#include <cmath>

#include <smalti/lu.hpp>

#include "backend/problems.hpp"

namespace smalti::detail {

/// What pivots are chosen by. A NaN beats all others.
template <class T>
SMALTI_FUNCTION RealOf<T> pivot_size(T value) {
  if constexpr (is_complex<T>) {
    return fabs(value.real) + fabs(value.imag);
  } else {
    return fabs(value);
  }
}

template <class T>
SMALTI_FUNCTION bool is_finite(T value) {
  if constexpr (is_complex<T>) {
    return is_finite(value.real) && is_finite(value.imag);
  } else {
    return fabs(value) < static_cast<T>(HUGE_VAL);
  }
}

template <class Place, class T>
SMALTI_FUNCTION void assign_to(Place& place, T value) {
  place = converted<Place>(value);
}

/// An item of a batch that may have the other precision than T.
template <class T>
class AnyPrecision {
  using Single = std::conditional_t<is_complex<T>, Complex<float>, float>;

 public:
  SMALTI_FUNCTION AnyPrecision(const TypedDense& a, Index item)
      : a_(a.array),
        single_(a.type == ScalarType::f32 || a.type == ScalarType::c32),
        data_(single_ ? static_cast<void*>(item_data<Single>(a_, item)) : item_data<DoubleOf<T>>(a_, item)) {}

  /// Calls `visit(piece)` with the type that it has.
  template <class Visit>
  SMALTI_FUNCTION SMALTI_ALWAYS_INLINE void as_stored(const Visit& visit) const {
    single_ ? visit(piece<Single>()) : visit(piece<DoubleOf<T>>());
  }
  SMALTI_FUNCTION void set(Index i, Index j, T value) const {
    as_stored([&](const auto& piece) { assign_to(piece(i, j), value); });
  }

 private:
  template <class U>
  SMALTI_FUNCTION Piece<U> piece() const {
    return {static_cast<U*>(data_), a_.rows, a_.cols, a_.row_stride, a_.col_stride};
  }
  const Dense& a_;
  bool single_;
  void* data_;
};

template <class T>
SMALTI_FUNCTION T not_a_number() {
  return number<T>(NAN, NAN);
}

/// What an item's pivots so far say.
template <class T>
struct PivotRecord {
  DoubleOf<T> fraction = number<DoubleOf<T>>(1);  ///< Of the determinant, which would overflow in one piece.
  int exponent = 0;
  int status = 0;

  SMALTI_FUNCTION void note(int step, T pivot, bool swapped, bool multiplies) {
    if (status == 0 && equals(pivot, 0)) status = step + 1;
    if (!is_finite(pivot)) status = not_finite;
    if (multiplies)
      fraction = normalised(fraction * normalised(converted<DoubleOf<T>>(swapped ? -pivot : pivot)));
  }

 private:
  SMALTI_FUNCTION DoubleOf<T> normalised(DoubleOf<T> value) {
    int power = 0;
    if constexpr (is_complex<T>) {
      frexp(larger(fabs(value.real), fabs(value.imag)), &power);
      value = {ldexp(value.real, -power), ldexp(value.imag, -power)};
    } else {
      value = frexp(value, &power);
    }
    exponent += power;
    return value;
  }
};

/// A row's position after a step, whose pivot was at `swapped`.
SMALTI_FUNCTION constexpr int moved(int position, int step, int swapped) {
  return position == swapped ? step : position == step ? swapped : position;
}

/// Divides by a pivot in two products, since the reciprocal of a tiny one would overflow. By 0 it gives 0.
template <class T>
struct Divisor {
  SMALTI_FUNCTION explicit Divisor(T pivot) {
    constexpr bool single = sizeof(RealOf<T>) == 4;
    if (pivot_size(pivot) < RealOf<T>(single ? 0x1p-126 : 0x1p-1022)) lift = 0x1p54;
    if (!equals(pivot, 0)) reciprocal = number<T>(1) / lifted(pivot);
  }
  SMALTI_FUNCTION T lifted(T value) const {
    if constexpr (is_complex<T>) {
      return {lift * value.real, lift * value.imag};
    } else {
      return lift * value;
    }
  }

  RealOf<T> lift = 1;
  T reciprocal{};
};

/// What a row adds of the pivot's row, and what it keeps in the step's column.
template <class T>
struct RowStep {
  T factor, kept;
};

struct Elimination {
  ScalarType type;  ///< To work in.
  bool inverts;
  /// The panel's columns: all their rows for an inverse, and those from `first` on for LU. The two may be
  /// one.
  TypedDense from, to;
  int size, first;  ///< Of the matrices, and the panel's first column.
  /// For each step: LAPACK's swap, or in a part of an inverse, the pivot's row. A whole inverse has none.
  Dense pivots;
  Dense status;
  LuExtras extras;
  // Between panels:
  int* positions;  ///< Of an inverse's rows.
  void* records;   ///< A PivotRecord for each item.

  SMALTI_FUNCTION int rows() const { return static_cast<int>(from.array.rows); }
  SMALTI_FUNCTION int width() const { return static_cast<int>(from.array.cols); }
  SMALTI_FUNCTION bool whole() const { return width() == size; }

  SMALTI_FUNCTION bool finishes_inverse() const { return inverts && whole(); }

  /// `own` is the row's element in the step's column, and `position` its new one.
  template <class T>
  SMALTI_FUNCTION RowStep<T> row_step(int step, int position, T own, const Divisor<T>& pivot) const {
    if (position == step) return {T{}, finishes_inverse() ? number<T>(1) : own};
    if (!inverts && position < step) return {T{}, own};
    const T multiplier = pivot.lifted(own) * pivot.reciprocal;
    return {-multiplier, finishes_inverse() ? -multiplier : multiplier};
  }

  SMALTI_FUNCTION int first_position(Index item, int row) const {
    return inverts && first > 0 ? positions[item * size + row] : first + row;
  }
  /// Where a finished row goes. A whole inverse also has its columns in the order of the pivots' rows.
  SMALTI_FUNCTION int final_row(Index item, int row, int position) const {
    if (!inverts || whole()) return position - first;
    positions[item * size + row] = position;
    return row;
  }
  SMALTI_FUNCTION void note_pivot(Index item, int step, int row, int position) const {
    if (pivots.data != nullptr) piece_of<int>(pivots, 0)(item * size + step, 0) = inverts ? row : position;
  }

  template <class T>
  SMALTI_FUNCTION PivotRecord<T> first_record(Index item) const {
    return first > 0 ? static_cast<const PivotRecord<T>*>(records)[item] : PivotRecord<T>{};
  }
  template <class T>
  SMALTI_FUNCTION void keep(Index item, const PivotRecord<T>& record) const {
    if (!whole()) static_cast<PivotRecord<T>*>(records)[item] = record;
    if (first + width() < size) return;
    piece_of<int>(status, 0)(item, 0) = record.status;
    if (!extras.determinants) return;
    using Sign = DoubleOf<T>;
    const double length = modulus(record.fraction);
    const bool finite = record.status != not_finite;
    AnyPrecision<double>(extras.logs, 0)
        .set(item, 0, finite ? log(length) + record.exponent * 0.693147180559945309 : NAN);
    AnyPrecision<Sign>(extras.signs, 0)
        .set(item, 0,
             !finite       ? not_a_number<Sign>()
             : length == 0 ? Sign{}
                           : record.fraction / number<Sign>(length));
  }
};

/// What a row of an inverse is multiplied by at the end.
template <class T>
SMALTI_FUNCTION T row_scale(T pivot, int status) {
  return status != 0 ? not_a_number<T>() : number<T>(1) / pivot;
}

/// Overwrites each item of b with its solution.
struct SmallTriangle {
  static constexpr int most_rows = 32;
  ScalarType type;
  Dense matrix;
  bool lower, unit;
  Dense b;

  template <class T>
  struct Pair {
    Piece<T> matrix, b;
  };
  /// An upper triangle is taken from its end.
  template <class T>
  SMALTI_FUNCTION Pair<T> as_lower(Index item) const {
    const Piece<T> a = piece_of<T>(matrix, item);
    const Piece<T> x = piece_of<T>(b, item);
    const Index n = b.rows;
    if (lower) return {a, x};
    return {{&a(n - 1, n - 1), n, n, -a.row_stride, -a.col_stride},
            {&x(n - 1, 0), n, x.cols, -x.row_stride, x.col_stride}};
  }
};

}  // namespace smalti::detail
