// What a sparse product leaves of y before it adds anything.
#pragma once

#include "backend/problems.hpp"

namespace smalti::detail::cpu {

/// y = beta y in the rows from `first` to `last - 1`. With beta = 0 they are not read.
template <class T>
void scale_rows(T beta, const Piece<T>& y, Index first, Index last) {
  for (Index i = first; i < last; ++i) {
    for (Index j = 0; j < y.cols; ++j) y(i, j) = update(false, T{}, T{}, beta, &y(i, j));
  }
}

}  // namespace smalti::detail::cpu
