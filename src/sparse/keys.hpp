// Entries as keys, with the row in the high bits and the column in the low ones. Sorting them makes rows.
#pragma once

#include "sparse/array.hpp"

namespace smalti::detail::sparse {

/// Keys, each with a number unless `numbers` is empty. The arrays may be longer than `count`.
struct Keys {
  Array<Key> keys;
  Array<Index> numbers;
  Index count = 0;
};

/// Sorts by the low `bits` bits, which are all that the keys have. Equal keys keep their order if their
/// numbers ascend. It may help to know that they ascend already in all but `unordered_bits`.
void sort(const Queue& q, Keys& keys, int bits, int unordered_bits = 64);

/// Each of the sorted keys once. If `with_runs`, their numbers say where each one's run began, and one more
/// number where the last ended. Waits for `q`.
Keys distinct(const Queue& q, const Keys& sorted, bool with_runs);

/// Sets `offsets[0]` to `offsets[rows]`, to `base` plus where the sorted keys of each row begin.
void find_rows(const Queue& q, const Key* keys, Index count, int column_bits, Index rows, Index base,
               Index* offsets);
void take_columns(const Queue& q, const Key* keys, Index count, int column_bits, unsigned* columns);

}  // namespace smalti::detail::sparse
