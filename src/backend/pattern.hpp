// A sparse matrix's pattern as plans hold it, and how it finds its values in the caller's array.
#pragma once

#include "backend/problems.hpp"
#include "backend/search.hpp"

namespace smalti::detail {

/// Plans number rows and columns in 32 bits, with one to spare.
inline constexpr Index most_planned_rows = (Index{1} << 31) - 1;

/// Element `place` of a vector.
template <class T>
SMALTI_FUNCTION inline SumOf<T> value_at(const Dense& values, Index place) {
  return conjugate_if(values.conjugate,
                      SumOf<T>(static_cast<const T*>(values.data)[place * values.row_stride]));
}

/// Rows with ascending columns and no duplicates, in the device's memory.
struct SparsePattern {
  Index rows = 0;
  Index entries = 0;
  const Index* offsets = nullptr;
  const unsigned* columns = nullptr;
  /// Places in the caller's values. One past the last place stands for a zero.
  Integers sources;
  /// Where the sources of each entry begin. Null if each has just one.
  const Index* source_offsets = nullptr;

  template <class T>
  SMALTI_FUNCTION SumOf<T> value(const Dense& values, Index entry) const {
    const auto source = [&](Index s) {
      const Index place = integer_at(sources, s);
      return place < values.rows ? value_at<T>(values, place) : SumOf<T>{};
    };
    if (source_offsets == nullptr) return source(entry);
    SumOf<T> sum = source(source_offsets[entry]);
    for (Index s = source_offsets[entry] + 1; s < source_offsets[entry + 1]; ++s) sum = sum + source(s);
    return sum;
  }

  /// The first entry of a row that is not left of `column`.
  SMALTI_FUNCTION Index find(Index row, Index column) const {
    return first_not_below(columns, offsets[row], offsets[row + 1], static_cast<unsigned>(column));
  }
};

/// A pattern with nothing right of the diagonal.
struct LowerPattern : SparsePattern {
  bool unit = false;  ///< Solves take the diagonal as 1.

  /// Past the entries that are left of the diagonal.
  SMALTI_FUNCTION Index left_end(Index row) const {
    const Index end = offsets[row + 1];
    return end > offsets[row] && columns[end - 1] == row ? end - 1 : end;
  }
  template <class T>
  SMALTI_FUNCTION T stored_diagonal(const Dense& values, Index row) const {
    const Index entry = left_end(row);
    return entry < offsets[row + 1] ? value<T>(values, entry) : T{};
  }
  template <class T>
  SMALTI_FUNCTION T diagonal(const Dense& values, Index row) const {
    return unit ? number<T>(1) : stored_diagonal<T>(values, row);
  }
};

using Key = unsigned long long;

/// Keys of `bits` bits, each with a number that goes where it goes unless `numbers` is null. The spare arrays
/// are as long.
struct SortJob {
  Index count;
  int bits;
  Key* keys;
  Key* spare_keys;
  Index* numbers = nullptr;
  Index* spare_numbers = nullptr;
  int unordered_bits = 64;  ///< The keys ascend already in all but so many low bits.
};

}  // namespace smalti::detail
