// A device's launch parameters for stacks, and their file.
#pragma once

#include <map>

#include "backend/backend.hpp"

namespace smalti::detail {

class TuningTable {
 public:
  /// Empty if there is no such file. Throws FileError for one that is damaged, is another device's, or has an
  /// entry that cannot launch.
  TuningTable(Backend& backend, const std::string& path);

  Index size() const { return std::ssize(entries_); }
  /// The built-in choice for a shape that has no entry.
  Tuned find(ScalarType type, const BlockShape& shape) const;
  void set(ScalarType type, const BlockShape& shape, const Tuned& tuned);
  void save(Backend& backend, const std::string& path) const;

 private:
  std::map<std::tuple<ScalarType, Index, Index, Index>, Tuned> entries_;
};

/// The table that a queue uses, which is loaded at the first call.
const TuningTable& tuning_table_of(Backend& backend);

}  // namespace smalti::detail
