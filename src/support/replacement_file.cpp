#include "support/replacement_file.hpp"

#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <random>
#include <utility>

#include <smalti/error.hpp>

#include "support/message.hpp"

namespace smalti::detail {

namespace fs = std::filesystem;

ReplacementFile::ReplacementFile(const fs::path& path, bool compress) : name_(path), target_(path) {
  std::error_code ignored;
  const fs::file_status old = fs::status(path, ignored);
  if (fs::is_regular_file(old)) {
    if (access(path.c_str(), W_OK) != 0) fail();
    if (fs::path resolved = fs::canonical(path, ignored); !resolved.empty()) target_ = std::move(resolved);
  }
  if (fs::is_regular_file(old) || !fs::exists(old)) {
    std::random_device entropy;
    draft_ = target_.parent_path() / message(".smalti-", std::hex, entropy(), entropy());
  }
  // zlib's modes: e closes on exec, x refuses an existing file, 1 compresses fastest and T not at all.
  const std::string mode = message("wbe", draft_.empty() ? "" : "x", compress ? "1" : "T");
  file_ = gzopen((draft_.empty() ? target_ : draft_).c_str(), mode.c_str());
  if (file_ == nullptr) fail();
  gzbuffer(file_, 1U << 17U);
  if (fs::is_regular_file(old)) fs::permissions(draft_, old.permissions(), ignored);
}

ReplacementFile::~ReplacementFile() {
  if (file_ != nullptr) gzclose(file_);
  std::error_code ignored;
  if (!draft_.empty()) fs::remove(draft_, ignored);
}

void ReplacementFile::write(std::string_view bytes) {
  if (gzfwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail();
}

void ReplacementFile::commit() {
  if (gzclose(std::exchange(file_, nullptr)) != Z_OK) fail();
  if (!draft_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0) fail();
  draft_.clear();
}

void ReplacementFile::fail() const {
  const std::string cause = std::generic_category().message(errno);
  throw FileError(message(name_.string(), ": cannot write: ", cause));
}

}  // namespace smalti::detail
