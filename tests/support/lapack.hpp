// The system's LAPACK, as a reference and as a peer.
#pragma once

#include <complex>
#include <tuple>
#include <vector>

#include <smalti/scalar.hpp>

template <class T>
using Getrf = void(const int*, const int*, T*, const int*, int*, int*);
template <class T>
using Getri = void(const int*, T*, const int*, const int*, T*, const int*, int*);
template <class T>
using Getrs = void(const char*, const int*, const int*, const T*, const int*, const int*, T*, const int*,
                   int*, std::size_t);

extern "C" {
Getrf<float> sgetrf_;
Getrf<double> dgetrf_;
Getrf<std::complex<float>> cgetrf_;
Getrf<std::complex<double>> zgetrf_;
Getri<float> sgetri_;
Getri<double> dgetri_;
Getri<std::complex<float>> cgetri_;
Getri<std::complex<double>> zgetri_;
Getrs<float> sgetrs_;
Getrs<double> dgetrs_;
Getrs<std::complex<float>> cgetrs_;
Getrs<std::complex<double>> zgetrs_;
}

namespace smalti::testing {

/// The one of a library's s, d, c and z functions that takes T.
template <class T, class... Functions>
auto by_type(Functions... functions) {
  return std::get<static_cast<int>(detail::scalar_type<T>()) - 1>(std::tuple(functions...));
}

/// For packed column-major matrices of one size. The last two calls follow the first.
template <class T>
class Lapack {
 public:
  explicit Lapack(Index n) : n_(static_cast<int>(n)), pivots_(n), work_(64 * n) {}

  void factor(T* a) {
    by_type<T>(sgetrf_, dgetrf_, cgetrf_, zgetrf_)(&n_, &n_, a, &n_, pivots_.data(), &info_);
  }
  void invert(T* lu) {
    const auto length = static_cast<int>(work_.size());
    by_type<T>(sgetri_, dgetri_, cgetri_, zgetri_)(&n_, lu, &n_, pivots_.data(), work_.data(), &length,
                                                   &info_);
  }
  void solve(const char* operation, const T* lu, T* b, int columns) {
    by_type<T>(sgetrs_, dgetrs_, cgetrs_, zgetrs_)(operation, &n_, &columns, lu, &n_, pivots_.data(), b, &n_,
                                                   &info_, 1);
  }
  /// They count from 1.
  const std::vector<int>& pivots() const { return pivots_; }

 private:
  int n_;
  std::vector<int> pivots_;
  std::vector<T> work_;
  int info_ = 0;
};

}  // namespace smalti::testing
