// A lane's 2 x 2 elements of a small block, which lie half the block apart so that neighbouring lanes read
// neighbouring memory.
#pragma once

#include "backend/problems.hpp"

namespace smalti::detail::portable {

SMALTI_FUNCTION constexpr Index quads_in(Index m, Index n) { return divide_up(m, 2) * divide_up(n, 2); }

template <class T>
class Quad {
 public:
  /// Of an m x n block.
  SMALTI_FUNCTION Quad(Index number, Index m, Index n) : m_(static_cast<int>(m)), n_(static_cast<int>(n)) {
    const int down = m_ - m_ / 2;
    j_[0] = static_cast<int>(quotient(number, down));
    i_[0] = static_cast<int>(number - Index{j_[0]} * down);
    i_[1] = i_[0] + down;
    j_[1] = j_[0] + (n_ - n_ / 2);
  }

  /// Adds its part of a b.
  SMALTI_FUNCTION void add(const Piece<T>& a, bool conjugate_a, const Piece<T>& b, bool conjugate_b) {
    auto k = static_cast<int>(a.cols);
    const T* left[2] = {&a(i_[0], 0), &a(smaller(i_[1], m_ - 1), 0)};
    const T* right[2] = {&b(0, j_[0]), &b(0, smaller(j_[1], n_ - 1))};
    const auto step = [&] {
      for (int x = 0; x < 4; ++x)
        sums_[x] = multiply_add(conjugate_if(conjugate_a, *left[x % 2]),
                                conjugate_if(conjugate_b, *right[x / 2]), sums_[x]);
      for (int x = 0; x < 2; ++x) {
        left[x] += a.col_stride;
        right[x] += b.row_stride;
      }
    };
    for (; k >= 3; k -= 3) step(), step(), step();  // whose loads go out together
    if (k >= 1) step();
    if (k == 2) step();
  }

  /// c += alpha times the sums, for a packed column-major block. Unless it `keeps`, c counts as zeros.
  SMALTI_FUNCTION void add_to(T* c, T alpha, bool keeps = true) const {
    const auto each = [&](const auto& visit) {
      for (int x = 0; x < 4; ++x) {
        if (i_[x % 2] < m_ && j_[x / 2] < n_) visit(x, c[i_[x % 2] + Index{j_[x / 2]} * m_]);
      }
    };
    T old[4] = {};  // so that no load waits behind a store
    if (keeps) each([&](int x, const T& place) { old[x] = place; });
    each([&](int x, T& place) { place = multiply_add(alpha, sums_[x], old[x]); });
  }

 private:
  int m_, n_;
  int i_[2], j_[2];
  T sums_[4] = {};
};

}  // namespace smalti::detail::portable
