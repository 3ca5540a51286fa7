#include <charconv>

#include <smalti/blocks_view.hpp>

#include "io/line_reader.hpp"

namespace smalti {

BlockSizes read_block_sizes(const std::string& path) {
  using namespace detail;
  LineReader lines(path);
  std::vector<Index> sizes;
  Index total = 0;
  while (auto line = lines.next()) {
    const std::string_view word = take_word(*line);
    if (word.empty()) continue;
    Index size = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), size);
    if (error != std::errc() || end != word.end() || size < 1)
      lines.fail("the size is ", quote(word),
                 "; it must be a whole number from 1 up, in ASCII or UTF-8 text");
    if (const std::string_view more = take_word(*line); !more.empty())
      lines.fail(quote(more), " follows the size; each line must have one, and end in LF or CR LF");
    if (size > BlockSizes::most_total - total)
      lines.fail("the sizes add up to more than ", BlockSizes::most_total);
    total += size;
    sizes.push_back(size);
  }
  if (sizes.empty()) lines.fail("the file has no sizes");
  return BlockSizes(sizes);
}

}  // namespace smalti
