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
  SMALTI_FUNCTION Quad(Index number, Index m, Index n) : m_(m), n_(n) {
    const Index down = divide_up(m, 2);
    j_[0] = quotient(number, down);
    i_[0] = number - j_[0] * down;
    i_[1] = i_[0] + down;
    j_[1] = j_[0] + divide_up(n, 2);
  }

  /// Adds its part of a b, whose inner size is `k`.
  template <class Matrix>
  SMALTI_FUNCTION void add(const Matrix& a, bool conjugate_a, const Matrix& b, bool conjugate_b, Index k) {
    const Index rows[2] = {i_[0], smaller(i_[1], m_ - 1)};
    const Index cols[2] = {j_[0], smaller(j_[1], n_ - 1)};
    for (Index l = 0; l < k; ++l) {
      for (int x = 0; x < 4; ++x) {
        sums_[x] = multiply_add(conjugate_if(conjugate_a, a(rows[x % 2], l)),
                                conjugate_if(conjugate_b, b(l, cols[x / 2])), sums_[x]);
      }
    }
  }

  /// c += alpha times the sums, for a packed column-major block.
  SMALTI_FUNCTION void add_to(T* c, T alpha) const {
    const auto each = [&](const auto& visit) {
      for (int x = 0; x < 4; ++x) {
        if (i_[x % 2] < m_ && j_[x / 2] < n_) visit(x, c[i_[x % 2] + j_[x / 2] * m_]);
      }
    };
    T old[4] = {};  // so that no load waits behind a store
    each([&](int x, const T& place) { old[x] = place; });
    each([&](int x, T& place) { place = multiply_add(alpha, sums_[x], old[x]); });
  }

 private:
  Index m_, n_;
  Index i_[2], j_[2];
  T sums_[4] = {};
};

}  // namespace smalti::detail::portable
