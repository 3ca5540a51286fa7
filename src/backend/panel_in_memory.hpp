// A column-major copy of a panel, for those who cannot hold it in registers. `each(rows, cols, visit)` shares
// out the elements of a matrix, and ends with all workers in step.
#pragma once

#include "backend/elimination.hpp"

namespace smalti::detail {

template <class T>
struct PanelInMemory {
  T* values;
  int stride;
  T* factors;  ///< One for each row, as are the positions.
  int* positions;
  int* pivot_rows;

  SMALTI_FUNCTION T* column(int j) const { return values + Index{j} * stride; }

  template <class Each>
  SMALTI_FUNCTION void load(const Elimination& p, Index item, const Each& each) const {
    AnyPrecision<T>(p.from, item).as_stored([&](const auto& from) {
      each(p.rows(), p.width(), [&, conjugate = p.from.array.conjugate](int i, int j) {
        column(j)[i] = conjugate_if(conjugate, converted<T>(from(i, j)));
      });
    });
    each(p.rows(), 1, [&](int i, int) { positions[i] = p.first_position(item, i); });
  }

  /// The factors are now those that the rows of a whole inverse are to be multiplied by.
  template <class Each>
  SMALTI_FUNCTION void store(const Elimination& p, Index item, const Each& each) const {
    each(p.rows(), 1, [&](int i, int) { positions[i] = p.final_row(item, i, positions[i]); });
    AnyPrecision<T>(p.to, item).as_stored([&](const auto& to) {
      if (p.finishes_inverse()) {
        each(p.rows(), p.width(),
             [&](int i, int j) { assign_to(to(positions[i], pivot_rows[j]), factors[i] * column(j)[i]); });
      } else {
        each(p.rows(), p.width(), [&](int i, int j) { assign_to(to(positions[i], j), column(j)[i]); });
      }
    });
  }
};

}  // namespace smalti::detail
