// Searches of ascending arrays, for kernels on every back end.
#pragma once

#include "backend/arithmetic.hpp"

namespace smalti::detail {

/// The first index from `first` to before `last` that is not `below(index)`, or `last`.
template <class Below>
SMALTI_FUNCTION Index bisect(Index first, Index last, const Below& below) {
  while (first < last) {
    const Index middle = first + (last - first) / 2;
    if (below(middle)) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return first;
}

/// The same in steps that double, for an index that is probably close to `first`.
template <class Below>
SMALTI_FUNCTION Index gallop(Index first, Index last, const Below& below) {
  Index step = 1;
  for (; first + step <= last && below(first + step - 1); step *= 2) first += step;
  return bisect(first, smaller(last, first + step - 1), below);
}

template <class T>
SMALTI_FUNCTION Index first_not_below(const T* array, Index first, Index last, T key) {
  return bisect(first, last, [&](Index i) { return array[i] < key; });
}

}  // namespace smalti::detail
