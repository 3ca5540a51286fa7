// Reads Matrix Market files. Nothing is reserved on the header's word: arrays grow as entries arrive.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <initializer_list>

#include <smalti/matrix_market.hpp>

#include "io/line_reader.hpp"

namespace smalti {
namespace {

using detail::is_blank;
using detail::LineReader;
using detail::quote;
using detail::take_word;

enum class Field { real, integer, complex, pattern };
enum class Symmetry { general, symmetric, skew, hermitian };

std::string lower_case(std::string_view word) {
  std::string text(word);
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

/// from_chars takes no plus sign.
std::string_view without_plus(std::string_view word) {
  return word.starts_with('+') && !word.starts_with("+-") ? word.substr(1) : word;
}

template <class Number>
std::errc parse(std::string_view word, Number& value) {
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return end == word.data() + word.size() ? error : std::errc::invalid_argument;
}

class Parser {
 public:
  explicit Parser(const std::string& path) : lines_(path) {}

  MatrixFile read() && {
    read_banner();
    const Index count = read_sizes();
    for (Index i = 0; i < count; ++i) {
      if (!next_data_line())
        lines_.fail("the file is truncated: it ends after ", i, " of its ", count, " entries");
      read_entry();
    }
    if (next_data_line())
      lines_.fail("there are more than the ", count, " entries that the size line declares");
    if (!file_.sparse && symmetry_ != Symmetry::general) unpack_triangle();
    return std::move(file_);
  }

 private:
  /// Skips blank lines and comments.
  bool next_data_line() {
    while (const auto line = lines_.next()) {
      rest_ = *line;
      const auto* first = std::ranges::find_if_not(rest_, is_blank);
      if (first != rest_.end() && *first != '%') return true;
    }
    return false;
  }

  std::string_view word(const char* what) {
    const std::string_view found = take_word(rest_);
    if (found.empty()) lines_.fail("the line ends before the ", what);
    return found;
  }

  void end_line() {
    if (const std::string_view extra = take_word(rest_); !extra.empty()) {
      lines_.fail("the line goes on with ", quote(extra), " where it should end");
    }
  }

  template <class Value>
  Value keyword(const char* what, std::initializer_list<std::pair<const char*, Value>> choices) {
    const std::string found = lower_case(word(what));
    std::string allowed;
    for (const auto& [name, value] : choices) {
      if (found == name) return value;
      allowed += (allowed.empty() ? "" : ", ") + std::string(name);
    }
    lines_.fail("the ", what, " is ", quote(found), "; it must be one of: ", allowed);
  }

  /// Takes the next word if it is a number in the usual spelling, which spares a pass to find its end.
  template <class Number>
  bool take_plain(Number& value, Number least, Number most) {
    const char* const first = std::to_address(std::ranges::find_if_not(rest_, is_blank));
    const char* const end = std::to_address(rest_.end());
    const auto [next, error] = std::from_chars(first, end, value);
    if (error != std::errc() || (next != end && !is_blank(*next)) || value < least || value > most)
      return false;
    rest_ = {next, end};
    return true;
  }

  Index integer(const char* what, Index least, Index most) {
    Index value = 0;
    if (take_plain(value, least, most)) return value;
    const std::string_view text = word(what);
    const std::errc error = parse(without_plus(text), value);
    if (error == std::errc::invalid_argument)
      lines_.fail("the ", what, " ", quote(text), " is not a whole number");
    if (error != std::errc() || value < least || value > most) {
      lines_.fail("the ", what, " ", quote(text), " is out of range; it must be from ", least, " to ", most);
    }
    return value;
  }

  double number(const char* what) {
    double value = 0;
    if (take_plain(value, -HUGE_VAL, HUGE_VAL)) return value;
    const std::string_view text = word(what);
    std::errc error = parse(without_plus(text), value);
    if (error == std::errc::invalid_argument) {  // Fortran writes exponents with a D
      std::string respelled = lower_case(without_plus(text));
      std::ranges::replace(respelled, 'd', 'e');
      error = parse(respelled, value);
    }
    if (error == std::errc::result_out_of_range)
      lines_.fail("the ", what, " ", quote(text), " is outside the range of double");
    if (error != std::errc()) {
      lines_.fail("the ", what, " ", quote(text), " is not a number",
                  text.contains(',') ? "; write decimals with a point, and no commas" : "");
    }
    return value;
  }

  void read_banner() {
    std::string_view first;
    while (first.empty()) {
      const auto line = lines_.next();
      if (!line) lines_.fail("the file is empty");
      rest_ = *line;
      first = take_word(rest_);
    }
    if (const std::string banner = lower_case(first);
        banner != "%%matrixmarket" && banner != "%matrixmarket") {
      lines_.fail("the file starts with ", quote(first),
                  "; it must be ASCII or UTF-8 text that starts with %%MatrixMarket");
    }
    if (rest_.find('\r') < rest_.find_last_not_of(" \t\r"))
      lines_.fail("the lines end in CR alone; save the file with LF or CR LF");
    keyword<bool>("object", {{"matrix", true}});
    file_.sparse = keyword<bool>("format", {{"coordinate", true}, {"array", false}});
    field_ = keyword<Field>("field", {{"real", Field::real},
                                      {"double", Field::real},
                                      {"integer", Field::integer},
                                      {"complex", Field::complex},
                                      {"pattern", Field::pattern}});
    symmetry_ = keyword<Symmetry>("symmetry", {{"general", Symmetry::general},
                                               {"symmetric", Symmetry::symmetric},
                                               {"skew-symmetric", Symmetry::skew},
                                               {"hermitian", Symmetry::hermitian}});
    end_line();
    if (!file_.sparse && field_ == Field::pattern) lines_.fail("an array file cannot have the field pattern");
    file_.complex = field_ == Field::complex;
  }

  /// Gives the number of entries that must follow.
  Index read_sizes() {
    if (!next_data_line()) lines_.fail("the file is truncated: it ends before the size line");
    const Index rows = file_.rows = integer("number of rows", 0, matrix_market_max_side);
    const Index cols = file_.cols = integer("number of columns", 0, matrix_market_max_side);
    const Index count =
        file_.sparse ? integer("number of entries", 0, matrix_market_max_entries) : rows * cols;
    end_line();
    if (count > matrix_market_max_entries) {
      lines_.fail("a ", rows, " x ", cols, " array has ", count, " entries; the most is ",
                  matrix_market_max_entries);
    }
    if (symmetry_ != Symmetry::general && rows != cols) {
      lines_.fail("the matrix is ", rows, " x ", cols, ", but one with a symmetry must be square");
    }
    if (file_.sparse || symmetry_ == Symmetry::general) return count;
    return rows * (rows + (symmetry_ == Symmetry::skew ? -1 : 1)) / 2;
  }

  double real_sign() const { return symmetry_ == Symmetry::skew ? -1 : 1; }
  double imag_sign() const { return symmetry_ == Symmetry::symmetric ? 1 : -1; }

  void append(Index row, Index col, double real, double imag) {
    if (file_.sparse) {
      file_.row_indices.push_back(static_cast<std::int32_t>(row));
      file_.col_indices.push_back(static_cast<std::int32_t>(col));
    }
    file_.real.push_back(real);
    if (file_.complex) file_.imag.push_back(imag);
  }

  void read_entry() {
    const Index row = file_.sparse ? integer("row index", 1, file_.rows) - 1 : 0;
    const Index col = file_.sparse ? integer("column index", 1, file_.cols) - 1 : 0;
    const double real = field_ == Field::pattern ? 1 : number("value");
    const double imag = file_.complex ? number("imaginary part") : 0;
    end_line();
    append(row, col, real, imag);
    if (!file_.sparse || symmetry_ == Symmetry::general) return;
    if (row != col) {
      append(col, row, real_sign() * real, imag_sign() * imag);
    } else if (symmetry_ == Symmetry::skew && (real != 0 || imag != 0)) {
      lines_.fail("row ", row + 1, " has a diagonal entry, which a skew-symmetric matrix cannot");
    }
  }

  /// An array file with a symmetry holds the lower triangle, column by column.
  void unpack_triangle() {
    const Index n = file_.rows;
    const auto unpack = [&](std::vector<double>& values, double sign) {
      std::vector<double> full(n * n);
      auto value = values.begin();
      for (Index j = 0; j < n; ++j) {
        for (Index i = symmetry_ == Symmetry::skew ? j + 1 : j; i < n; ++i, ++value) {
          full[j + i * n] = sign * *value;
          full[i + j * n] = *value;
        }
      }
      values = std::move(full);
    };
    unpack(file_.real, real_sign());
    if (file_.complex) unpack(file_.imag, imag_sign());
  }

  LineReader lines_;
  std::string_view rest_;  // of the current line
  MatrixFile file_;
  Field field_ = Field::real;
  Symmetry symmetry_ = Symmetry::general;
};

}  // namespace

MatrixFile read_matrix_market(const std::string& path) { return Parser(path).read(); }

}  // namespace smalti
