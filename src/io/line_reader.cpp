#include "io/line_reader.hpp"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <iomanip>
#include <system_error>
#include <utility>

namespace smalti::detail {

LineReader::LineReader(std::string path)
    : path_(std::move(path)), file_(nullptr, gzclose), buffer_(longest_line + 1), unread_("") {
  file_.reset(gzopen(path_.c_str(), "rbe"));
  if (!file_) {
    const std::string cause = std::generic_category().message(errno);
    throw FileError(message(path_, ": cannot read: ", cause));
  }
  gzbuffer(file_.get(), 1U << 17U);
}

bool LineReader::refill() {
  const std::size_t kept = unread_.size();
  if (kept == buffer_.size()) fail("the line is longer than ", longest_line, " bytes");
  std::memmove(buffer_.data(), unread_.data(), kept);
  const int got = gzread(file_.get(), buffer_.data() + kept, static_cast<unsigned>(buffer_.size() - kept));
  const int cause = errno;
  unread_ = {buffer_.data(), kept + std::max(got, 0)};
  // zlib 1.3.2 reports a truncation only along with the last data.
  if (status_ == Z_OK) gzerror(file_.get(), &status_);
  if (got > 0) return true;
  if (status_ == Z_ERRNO) fail("cannot read: ", std::generic_category().message(cause));
  if (status_ != Z_OK) fail("the gzip data is ", status_ == Z_BUF_ERROR ? "truncated" : "damaged");
  return false;
}

std::optional<std::string_view> LineReader::next() {
  ++line_;
  std::size_t end = unread_.find('\n');
  while (end == std::string_view::npos && refill()) end = unread_.find('\n');
  if (unread_.empty()) {
    --line_;
    return std::nullopt;
  }
  const std::string_view line = unread_.substr(0, end);
  unread_.remove_prefix(std::min(unread_.size(), line.size() + 1));
  return line_ == 1 && line.starts_with("\xEF\xBB\xBF") ? line.substr(3) : line;  // UTF-8's byte-order mark
}

std::string_view take_word(std::string_view& line) {
  const auto* begin = std::find_if_not(line.begin(), line.end(), is_blank);
  const auto* end = std::find_if(begin, line.end(), is_blank);
  line = {end, line.end()};
  return {begin, end};
}

std::string quote(std::string_view word) {
  constexpr std::size_t most = 40;
  std::string text = "\"";
  for (const char c : word.substr(0, most)) {
    const bool printable = c >= ' ' && c <= '~';
    text +=
        printable ? std::string(1, c) : message("\\x", std::hex, std::setw(2), std::setfill('0'), c & 0xff);
  }
  return text + (word.size() > most ? "...\"" : "\"");
}

}  // namespace smalti::detail
