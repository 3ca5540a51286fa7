// Writes Matrix Market files, with the shortest digits that read back exactly.
#include <array>
#include <charconv>

#include <smalti/matrix_market.hpp>

#include "support/message.hpp"
#include "support/replacement_file.hpp"

namespace smalti {
namespace {

template <class T>
class Writer {
 public:
  Writer(const std::string& path, const char* format, Index rows, Index cols)
      : file_(checked(path, rows, cols), path.ends_with(".gz")) {
    file_.write(detail::message("%%MatrixMarket matrix ", format,
                                std::is_same_v<T, double> ? " real" : " complex", " general\n"));
  }

  template <class... Numbers>
  void line(const Numbers&... numbers) {
    end_ = text_.data();
    (put(numbers), ...);
    end_[-1] = '\n';
    file_.write({text_.data(), end_});
  }
  void commit() { file_.commit(); }

 private:
  static std::string checked(const std::string& path, Index rows, Index cols) {
    if (rows < 0 || cols < 0 || rows > matrix_market_max_side || cols > matrix_market_max_side) {
      throw InvalidArgument(detail::message("write_matrix_market: a is ", rows, " x ", cols,
                                            "; each side must be from 0 to ", matrix_market_max_side));
    }
    return path;
  }

  template <class Number>
  void put(Number number) {
    end_ = std::to_chars(end_, &text_.back(), number).ptr;
    *end_++ = ' ';
  }
  void put(std::complex<double> number) {
    put(number.real());
    put(number.imag());
  }

  detail::ReplacementFile file_;
  std::array<char, 128> text_{};  // two indices and two doubles need under 100
  char* end_ = nullptr;
};

template <class T>
void write_array(const std::string& path, MatrixView<const T> a) {
  Writer<T> writer(path, "array", a.rows(), a.cols());
  writer.line(a.rows(), a.cols());
  for (Index j = 0; j < a.cols() && a.rows() > 0; ++j) {
    for (Index i = 0; i < a.rows(); ++i) writer.line(a(i, j));
  }
  writer.commit();
}

template <class T>
void write_coordinates(const std::string& path, const HostCsr<T>& a) {
  Writer<T> writer(path, "coordinate", a.rows, a.cols);
  writer.line(a.rows, a.cols, a.entries());
  for (Index i = 0; i < a.rows; ++i) {
    for (Index p = a.offsets.at(i); p < a.offsets.at(i + 1); ++p)
      writer.line(i + 1, Index{a.columns.at(p)} + 1, a.values.at(p));
  }
  writer.commit();
}

}  // namespace

void write_matrix_market(const std::string& path, MatrixView<const double> a) { write_array(path, a); }
void write_matrix_market(const std::string& path, MatrixView<const std::complex<double>> a) {
  write_array(path, a);
}
void write_matrix_market(const std::string& path, const HostCsr<double>& a) { write_coordinates(path, a); }
void write_matrix_market(const std::string& path, const HostCsr<std::complex<double>>& a) {
  write_coordinates(path, a);
}

}  // namespace smalti
