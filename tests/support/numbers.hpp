// Random data and extended precision, for the reference loops of the tests and the benchmarks.
#pragma once

#include <cmath>
#include <complex>
#include <limits>
#include <random>
#include <vector>

#include <smalti/scalar.hpp>

namespace smalti::testing {

template <class T>
constexpr bool is_complex = !std::is_convertible_v<T, double>;

/// What references compute in.
template <class T>
using Wide = std::conditional_t<is_complex<T>, std::complex<long double>, long double>;

template <class T>
Wide<T> widen(T value) {
  return static_cast<Wide<T>>(value);
}

/// A real type drops `imag`.
template <class T>
T make(double real, double imag = 0) {
  if constexpr (is_complex<T>) {
    return T(std::complex<double>(real, imag));
  } else if constexpr (std::is_same_v<T, half>) {
    return half(static_cast<float>(real));
  } else {
    return static_cast<T>(real);
  }
}

template <class W>
W conjugate_if(bool conjugate, W value) {
  if constexpr (is_complex<W>) return conjugate ? std::conj(value) : value;
  return value;
}

/// The distance from 1 to the next number.
template <class T>
constexpr double epsilon = sizeof(T) == 2                         ? 0x1p-10
                           : sizeof(T) == (is_complex<T> ? 8 : 4) ? 0x1p-23
                                                                  : 0x1p-52;

/// The componentwise error that rounding can explain in a sum of `terms` products.
template <class T>
double tolerance(Index terms) {
  using Computed = std::conditional_t<std::is_same_v<T, half>, float, T>;
  return epsilon<T> + 2 * epsilon<Computed> * static_cast<double>(terms + 4);
}

using Random = std::mt19937_64;

/// From `least` to `most`, both included.
inline Index pick(Random& random, Index least, Index most) {
  return least + static_cast<Index>(random() % static_cast<std::uint64_t>(most - least + 1));
}

/// Each part is uniform between -1 and 1.
template <class T>
T random_value(Random& random) {
  const auto uniform = [&] { return static_cast<double>(random() >> 11U) * 0x1p-52 - 1; };
  const double real = uniform();
  return make<T>(real, is_complex<T> ? uniform() : 0);
}

template <class T>
std::vector<T> random_values(Random& random, Index count) {
  std::vector<T> values(count);
  for (T& value : values) value = random_value<T>(random);
  return values;
}

/// A sum in extended precision, with the sum of its terms' sizes, which its rounding error is relative to.
template <class T>
struct ExactSum {
  Wide<T> value = 0;
  long double size = 0;

  void add(Wide<T> term) {
    value += term;
    size += std::abs(std::real(term)) + std::abs(std::imag(term));
  }
  /// The componentwise error of `found`. It is infinite, and never NaN, if either side is NaN.
  double error_of(Wide<T> found) const {
    const long double distance = std::abs(found - value);
    const long double error = distance == 0 ? 0 : distance / size;
    return std::isnan(error) ? std::numeric_limits<double>::infinity() : static_cast<double>(error);
  }
};

}  // namespace smalti::testing
