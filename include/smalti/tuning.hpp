// Tuning tables: launch parameters for the stacks of given shapes, measured on one kind of device. None is
// ever needed.
//
// A queue reads its device's table at its first stack. A table that is damaged, or has an entry that cannot
// launch, throws FileError there.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include <smalti/detail/descriptors.hpp>
#include <smalti/queue.hpp>

namespace smalti {

/// The file that `SMALTI_TUNING_TABLE` names, else one named after the device in `$XDG_DATA_HOME/smalti` or
/// `~/.local/share/smalti`. Empty if none of these is set.
SMALTI_API std::string tuning_table_path(const DeviceInfo& device);

struct TuningResult {
  int candidates;  ///< That were checked and timed.
  double default_gflops, tuned_gflops;
};

namespace detail {
class TuningTable;
}

/// Adds to a table, or starts one. Throws FileError as loading one does.
class SMALTI_API Tuner {
 public:
  static constexpr Index longest_side = 1024;

  Tuner(const Queue& q, const std::string& path);

  Index entries() const;
  bool has(ScalarType type, const BlockShape& shape) const;
  /// Searches for at most about `seconds`, and then replaces the file with one that has the result.
  /// `progress` is called after each candidate. Throws InvalidArgument for half, and for a side that is not
  /// from 1 to `longest_side`.
  TuningResult tune(ScalarType type, const BlockShape& shape, bool transpose_b, double seconds,
                    const std::function<void(const TuningResult&)>& progress = nullptr);

 private:
  Queue q_;
  std::string path_;
  std::shared_ptr<detail::TuningTable> table_;
};

}  // namespace smalti
