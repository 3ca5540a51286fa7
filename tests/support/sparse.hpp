// Sparse matrices and the check of a triangular solve, for the tests and the benchmarks.
#pragma once

#include <algorithm>

#include <smalti/matrix_market.hpp>
#include <smalti/triangular.hpp>

#include "support/numbers.hpp"

namespace smalti::testing {

struct Stencil {
  int nx, ny, nz;
  bool corners;  ///< 27 points, and not 7.
  int unknowns;  ///< For each node.
};

/// A mesh's matrix with random values, in natural order.
template <class T>
HostCsr<T> stencil_matrix(const Stencil& s, Random& random) {
  HostCsr<T> a;
  a.rows = a.cols = Index{s.nx} * s.ny * s.nz * s.unknowns;
  for (Index row = 0; row < a.rows; ++row) {
    const auto node = static_cast<int>(row / s.unknowns);
    const int x = node % s.nx;
    const int y = node / s.nx % s.ny;
    const int z = node / s.nx / s.ny;
    for (int point = 0; point < 27; ++point) {
      const int dx = point % 3 - 1;
      const int dy = point / 3 % 3 - 1;
      const int dz = point / 9 - 1;
      const bool inside =
          x + dx >= 0 && x + dx < s.nx && y + dy >= 0 && y + dy < s.ny && z + dz >= 0 && z + dz < s.nz;
      if (!inside || (!s.corners && dx * dx + dy * dy + dz * dz > 1)) continue;
      for (int u = 0; u < s.unknowns; ++u)
        a.columns.push_back((node + (dz * s.ny + dy) * s.nx + dx) * s.unknowns + u);
    }
    a.offsets.push_back(a.entries());
  }
  a.values = random_values<T>(random, a.entries());
  return a;
}

/// The pattern below the diagonal with sorted rows and random values, and a diagonal that dominates them.
template <class T>
HostCsr<T> dominant_lower(const HostCsr<T>& a, Random& random) {
  HostCsr<T> lower;
  lower.rows = lower.cols = a.rows;
  for (Index i = 0; i < a.rows; ++i) {
    std::vector<std::int32_t> row(a.columns.begin() + a.offsets[i], a.columns.begin() + a.offsets[i + 1]);
    std::ranges::sort(row);
    row.erase(std::unique(row.begin(), std::ranges::lower_bound(row, i)), row.end());
    double weight = 1;
    for (const std::int32_t column : row) {
      lower.columns.push_back(column);
      weight += std::abs(lower.values.emplace_back(random_value<T>(random)));
    }
    lower.columns.push_back(static_cast<std::int32_t>(i));
    lower.values.push_back(make<T>(weight));
    lower.offsets.push_back(lower.entries());
  }
  return lower;
}

/// The largest |b - A x| / (|A| |x| + |b|) over the rows, for one triangle of `a`.
template <class T>
double backward_error(const HostCsr<T>& a, Triangle triangle, Diagonal diagonal, const T* b, const T* x) {
  double worst = 0;
  for (Index i = 0; i < a.rows; ++i) {
    ExactSum<T> residual;
    residual.add(-widen(b[i]));
    if (diagonal == Diagonal::unit) residual.add(widen(x[i]));
    for (Index p = a.offsets[i]; p < a.offsets[i + 1]; ++p) {
      const Index j = a.columns[p];
      const bool used = j == i ? diagonal == Diagonal::stored : (j < i) == (triangle == Triangle::lower);
      if (used) residual.add(widen(a.values[p]) * widen(x[j]));
    }
    worst = std::max(worst, residual.error_of(0));
  }
  return worst;
}

}  // namespace smalti::testing
