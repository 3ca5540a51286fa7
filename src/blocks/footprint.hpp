// Finds which blocks a product has, in bounded memory and in time that follows its work.
#pragma once

#include <functional>

#include "blocks/matrix.hpp"

namespace smalti::detail::blocks {

/// The blocks of some block rows, as words with a bit for each of 64 neighbouring columns.
struct Footprint {
  Index first_row;
  int word_bits;
  Array<Key> places;  ///< They ascend. The row, counted from the first, lies above the word's number.
  Array<Key> words;
  Index blocks, elements;
};

/// The blocks that a b reaches, and those of `extra` if it has any.
struct Reach {
  Frame frame;
  Blocks a, b;
  ProductFilter filter;
  Blocks extra;
};

/// Hands `take` the footprints from the first row on, each with the pairs of words that are still to be
/// joined, and of how many. About `most_pairs` are held at once, in 32 bytes each.
void find_footprints(const Queue& q, const Reach& reach, Index most_pairs,
                     const std::function<void(const Footprint&, Index left, Index all)>& take);

SharedPattern pattern_of(const Queue& q, const Frame& frame, const std::vector<Footprint>& footprints);

/// Hands `take` a footprint's blocks in order, as patterns whose matrices take about `most_bytes`.
void for_each_part(const Queue& q, const Frame& frame, const Footprint& footprint, ScalarType type,
                   const std::function<Index()>& most_bytes,
                   const std::function<void(const SharedPattern&)>& take);

}  // namespace smalti::detail::blocks
