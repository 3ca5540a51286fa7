// The pattern of a product of few blocks, in two launches and one wait. The general search takes a dozen.
#pragma once

#include <optional>

#include "blocks/footprint.hpp"
#include "blocks/routes.hpp"

namespace smalti::detail::blocks {

struct TalliedPattern {
  SharedPattern pattern;
  Tally tally;
};

/// Gives nothing unless that is the quicker way, and its bitmap has at most `most_words`. It takes no filter.
std::optional<TalliedPattern> small_pattern(const Queue& q, const Reach& reach, Index most_words);

}  // namespace smalti::detail::blocks
