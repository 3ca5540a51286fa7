// Compiled kernels, kept between runs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace smalti::detail::cuda {

/// One file for each key, holding a checksum, the key and the value. Any number of processes may share a
/// folder with no lock, since a file appears whole or not at all. The cache only ever saves time: a damaged
/// entry reads as absent, and a folder that cannot be written is left alone.
class DiskCache {
 public:
  /// `SMALTI_CACHE_DIR`, else "smalti" in the user's cache folder, else empty, which keeps nothing.
  static std::filesystem::path default_folder();

  explicit DiskCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::optional<std::string> load(const std::string& key) const;
  void store(const std::string& key, const std::string& value) const;

 private:
  std::filesystem::path file_for(const std::string& key) const;
  std::filesystem::path folder_;
};

}  // namespace smalti::detail::cuda
