// Sparse matrices and the check of a triangular solve, for the tests and the benchmarks.
#pragma once

#include <algorithm>
#include <numeric>

#include <smalti/ilu.hpp>
#include <smalti/matrix_market.hpp>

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

/// The same mesh's Laplacian, with fixed values on its boundary.
template <class T>
HostCsr<T> laplacian(const Stencil& s) {
  Random unused;
  HostCsr<T> a = stencil_matrix<T>(s, unused);
  const int dimensions = (s.nx > 1 ? 1 : 0) + (s.ny > 1 ? 1 : 0) + (s.nz > 1 ? 1 : 0);
  const double neighbours = (s.corners ? std::pow(3, dimensions) : 2 * dimensions + 1) * s.unknowns - 1;
  for (Index i = 0; i < a.rows; ++i) {
    for (Index p = a.offsets[i]; p < a.offsets[i + 1]; ++p)
      a.values[p] = make<T>(a.columns[p] == i ? neighbours : -1);
  }
  return a;
}

/// Adds an entry to the row that is being built.
template <class T>
void append(HostCsr<T>& a, Index column, std::type_identity_t<T> value) {
  a.columns.push_back(static_cast<std::int32_t>(column));
  a.values.push_back(value);
}

template <class T>
HostCsr<T> transpose_of(const HostCsr<T>& a, bool conjugate = false) {
  HostCsr<T> t{a.cols, a.rows, std::vector<Index>(a.cols + 1), a.columns, a.values};
  for (const std::int32_t column : a.columns) ++t.offsets[column + 1];
  std::partial_sum(t.offsets.begin(), t.offsets.end(), t.offsets.begin());
  std::vector<Index> next = t.offsets;
  for (Index i = 0; i < a.rows; ++i) {
    for (Index p = a.offsets[i]; p < a.offsets[i + 1]; ++p) {
      const Index to = next[a.columns[p]]++;
      t.columns[to] = static_cast<std::int32_t>(i);
      t.values[to] = conjugate_if(conjugate, a.values[p]);
    }
  }
  return t;
}

template <class T>
HostCsr<T> fetch_factors(const Queue& q, const Ilu0<T>& ilu) {
  const CsrView<T> view = ilu.factors();
  HostCsr<T> a{view.rows(), view.cols(), std::vector<Index>(view.rows() + 1),
               std::vector<std::int32_t>(view.entries()), std::vector<T>(view.entries())};
  if (a.rows > 0) q.copy(view.template offsets<Index>(), a.rows + 1, a.offsets.data());
  q.copy(view.template columns<std::int32_t>(), a.entries(), a.columns.data());
  q.copy(view.values(), a.entries(), a.values.data());
  q.wait();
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

/// The largest |b - A x| / (|A| |x| + |b|) over the rows, for one triangle of `a`. If `normwise`, each
/// element of |x| is taken as the largest.
template <class T>
double backward_error(const HostCsr<T>& a, Triangle triangle, Diagonal diagonal, const T* b, const T* x,
                      bool normwise = false) {
  long double largest = 0;
  for (Index i = 0; i < a.rows && normwise; ++i) largest = std::max(largest, std::abs(widen(x[i])));
  double worst = 0;
  for (Index i = 0; i < a.rows; ++i) {
    ExactSum<T> residual;
    long double row_size = 0;
    const auto add = [&](Wide<T> value, Index j) {
      residual.add(value * widen(x[j]));
      if (normwise) row_size += std::abs(value);
    };
    residual.add(-widen(b[i]));
    if (diagonal == Diagonal::unit) add(1, i);
    for (Index p = a.offsets[i]; p < a.offsets[i + 1]; ++p) {
      const Index j = a.columns[p];
      if (j == i ? diagonal == Diagonal::stored : (j < i) == (triangle == Triangle::lower))
        add(widen(a.values[p]), j);
    }
    if (normwise) residual.size = row_size * largest + std::abs(widen(b[i]));
    worst = std::max(worst, residual.error_of(0));
  }
  return worst;
}

/// |b - a x| / |b|.
template <class T>
double relative_residual(const HostCsr<T>& a, const std::vector<T>& b, const std::vector<T>& x) {
  long double residual = 0;
  long double length = 0;
  for (Index i = 0; i < a.rows; ++i) {
    Wide<T> sum = -widen(b[i]);
    for (Index p = a.offsets[i]; p < a.offsets[i + 1]; ++p)
      sum += widen(a.values[p]) * widen(x.at(a.columns[p]));
    residual += std::norm(sum);
    length += std::norm(widen(b[i]));
  }
  return static_cast<double>(std::sqrt(residual / length));
}

}  // namespace smalti::testing
