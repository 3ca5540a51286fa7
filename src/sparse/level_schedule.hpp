// Works through levels where teams may not wait for each other. A wide level is a launch, and a run of narrow
// ones is one team with a barrier after each.
#pragma once

#include <vector>

#include "sparse/array.hpp"

namespace smalti::detail::sparse {

class LevelSchedule {
 public:
  struct Stage {
    Index first_level, last_level;
    Index first, last;  ///< Its items.
    bool narrow;
  };

  LevelSchedule() = default;
  /// `starts` has the first item of each level, and the number of items. Waits for `q`.
  LevelSchedule(const Queue& q, Array<Index> starts) : starts_(std::move(starts)) {
    constexpr Index most_for_one_team = 32;
    const std::vector<Index> first = fetch(q, starts_.data(), starts_.size());
    for (Index level = 0; level + 1 < starts_.size(); ++level) {
      const bool narrow = first[level + 1] - first[level] <= most_for_one_team;
      if (stages_.empty() || !narrow || !stages_.back().narrow)
        stages_.push_back({level, 0, first[level], 0, narrow});
      stages_.back().last_level = level + 1;
      stages_.back().last = first[level + 1];
    }
  }

  const Index* starts() const { return starts_.data(); }
  const std::vector<Stage>& stages() const { return stages_; }
  Index bytes() const { return starts_.bytes(); }

 private:
  Array<Index> starts_;
  std::vector<Stage> stages_;
};

}  // namespace smalti::detail::sparse
