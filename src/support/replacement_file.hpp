// Writes a file so that readers see the old contents or the new, and never a part.
#pragma once

#include <filesystem>
#include <string_view>

struct gzFile_s;

namespace smalti::detail {

/// Text goes to a private file beside the target, which `commit` renames over it. Without a commit, the
/// target stays as it was. A target that cannot be replaced, such as a pipe, is written directly.
/// Every member throws FileError.
class ReplacementFile {
 public:
  ReplacementFile(const std::filesystem::path& path, bool compress);
  ReplacementFile(const ReplacementFile&) = delete;
  ReplacementFile& operator=(const ReplacementFile&) = delete;
  ~ReplacementFile();

  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path name_;    // as the caller gave it
  std::filesystem::path target_;  // with links followed
  std::filesystem::path draft_;   // empty when writing directly
  gzFile_s* file_ = nullptr;
};

}  // namespace smalti::detail
