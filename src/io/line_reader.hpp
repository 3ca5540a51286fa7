// The lines of a plain or gzipped text file, and errors that point into it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <smalti/error.hpp>

#include "support/message.hpp"

struct gzFile_s;

namespace smalti::detail {

class LineReader {
 public:
  static constexpr std::size_t longest_line = std::size_t{1} << 20U;

  /// Throws FileError, as `next` does for a damaged file or a line that is too long.
  explicit LineReader(std::string path);

  /// The next line without its line feed, valid until the next call; nothing at the end of the file.
  std::optional<std::string_view> next();

  /// Throws FileError, naming the file and the line last read.
  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw FileError(message(path_, ": line ", line_ > 0 ? line_ : 1, ": ", parts...));
  }

 private:
  bool refill();

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::vector<char> buffer_;
  std::string_view unread_;
  Index line_ = 0;
  int status_ = 0;  // the first error that zlib gave
};

inline constexpr auto is_blank = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };

/// Takes the first word off a line. Gives an empty one when none is left.
std::string_view take_word(std::string_view& line);

/// A word as a message should show it: in quotes, cut short, and with unprintable bytes escaped.
std::string quote(std::string_view word);

}  // namespace smalti::detail
