// The steps between panels, on the team layer. Matrices are strided batches unless said otherwise.
#pragma once

#include <smalti/queue.hpp>

#include "backend/elimination.hpp"

namespace smalti::detail::lu_steps {

/// A part of each item.
inline Dense part(Dense a, ScalarType type, Index row, Index col, Index rows, Index cols) {
  a.data = static_cast<const char*>(a.data) + (row * a.row_stride + col * a.col_stride) * size_of(type);
  a.rows = rows;
  a.cols = cols;
  return a;
}

/// Some items of any batch.
inline Dense some_items(Dense a, Index element_bytes, Index first, Index most) {
  a.data = static_cast<const char*>(a.data) +
           first * (a.indirect ? Index{sizeof(void*)} : a.item_stride * element_bytes);
  a.count = smaller(most, a.count - first);
  return a;
}

/// c -= a b.
void subtract_product(const Queue& q, ScalarType type, const Dense& a, const Dense& b, const Dense& c);

/// The steps from `first` to before `last` of `pivots`, a vector with `size` for each item.
struct Steps {
  Dense pivots;
  Index size, first, last;

  SMALTI_FUNCTION int pivot(Index item, Index step) const {
    return piece_of<int>(pivots, 0)(item * size + step, 0);
  }
};

/// Swaps the rows of any batch as those steps did, or undoes that.
void swap_rows(const Queue& q, ScalarType type, const Steps& steps, bool undoes, const Dense& a);

/// Moves the columns from `first_col` on of the steps' pivot rows from the work to `rows`, and leaves zeros.
void take_rows(const Queue& q, ScalarType type, const Steps& steps, const Dense& work, Index first_col,
               const Dense& rows);

/// Likewise moves their earlier multipliers to the steps' rows of `lower`, and their pivots to its diagonal.
/// It leaves -1 for a pivot, so that subtracting the multipliers times the new rows puts those in their
/// place.
void take_multipliers(const Queue& q, ScalarType type, const Steps& steps, const Dense& work,
                      const Dense& lower);

/// Divides the rows of a finished inverse by the negated diagonal of `lower`, and puts them and its columns
/// in order, in any batch.
void unscramble(const Queue& q, const Elimination& state, const Dense& work, const Dense& lower,
                const TypedDense& inverse);

/// Sets each item to the identity, or to NaN if its status is not 0.
void start_inverses(const Queue& q, ScalarType type, const Dense& status, const Dense& inverses);

struct Triangle {
  Dense matrix;
  bool lower, unit;
};
/// Overwrites b with the solution. Up to `SmallTriangle::most_rows`, they may be any batch.
void solve_triangle(const Queue& q, ScalarType type, const Triangle& triangle, const Dense& b);

}  // namespace smalti::detail::lu_steps
