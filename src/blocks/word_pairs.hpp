// The work of finding a product's pattern: each block of a pairs with every word of its row of b.
#pragma once

#include "blocks/footprint.hpp"

namespace smalti::detail::blocks {

inline constexpr int column_bits = 6;

SMALTI_FUNCTION inline Key bit_of(unsigned column) { return Key{1} << (column % 64); }

/// A row of the result has at most 2 to this power words.
inline int word_bits_of(const Frame& frame) {
  return sparse::bits_for(divide_up(frame.cols->sizes.count(), 64));
}

/// A footprint in a kernel, or without `places`, a bitmap of whole rows.
struct Words {
  Index first_row;
  int word_bits;
  const Key* places;
  const Key* words;
  Blocks sizes;

  SMALTI_FUNCTION Key place(Index w) const { return places != nullptr ? places[w] : w; }
  SMALTI_FUNCTION Index row(Index w) const { return first_row + static_cast<Index>(place(w) >> word_bits); }
  SMALTI_FUNCTION Index blocks(Index w) const { return bits_set(words[w]); }
  SMALTI_FUNCTION Index elements(Index w) const { return elements(w, words[w]); }

  // These take the bits of word `w`, which need not be stored yet.
  template <class Visit>
  SMALTI_FUNCTION void for_each_column(Index w, Key bits, const Visit& visit) const {
    const auto first = static_cast<unsigned>(place(w) & ((Key{1} << word_bits) - 1)) << column_bits;
    for (Key left = bits; left != 0; left &= left - 1) visit(first + lowest_bit(left));
  }
  SMALTI_FUNCTION Index elements(Index w, Key bits) const {
    Index width = bits_set(bits) * sizes.even_width;
    if (width == 0) for_each_column(w, bits, [&](unsigned column) { width += sizes.width(column); });
    return width * sizes.height(row(w));
  }
};

/// The blocks that a row of b has among 64 neighbouring columns.
struct Word {
  Key bits;
  unsigned number;
  unsigned first;  ///< Its first block, counted within the row.
};

/// Pairs are numbered row by row: those of a's blocks, and then one for each extra block.
struct Pairs {
  Blocks a, b, extra;
  ProductFilter filter;
  const Index* words_before;
  const Word* words;
  const Index* pairs_before;

  SMALTI_FUNCTION Index extra_before(Index row) const { return extra.count == 0 ? 0 : extra.begin(row); }
  /// Those before a row.
  SMALTI_FUNCTION Index operator()(Index row) const { return pairs_before[a.begin(row)] + extra_before(row); }

  /// The bits of a word that block `p` of a reaches through the filter. The word's row begins at block
  /// `b_first`.
  SMALTI_FUNCTION Key admitted(Index p, Index b_first, const Word& word) const {
    Key bits = word.bits;
    if (filter.active()) {
      Index block = b_first + word.first;
      for (Key left = bits; left != 0; left &= left - 1) bits ^= filter.admits(p, block++) ? 0 : left & -left;
    }
    return bits;
  }
};

/// Gives a footprint the places and words of its rows, which end before `last_row`, where a CPU does that
/// faster than by a sort. Gives whether it did.
bool join_row_by_row(const Queue& q, const Pairs& pairs, Index last_row, Footprint& footprint);

}  // namespace smalti::detail::blocks
