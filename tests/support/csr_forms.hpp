// Sparse matrices as they come: unsorted, with duplicates, and in any index form.
#pragma once

#include <cstdint>

#include "support/device.hpp"
#include "support/sparse.hpp"

namespace smalti::testing {

/// Unsorted rows of up to `longest` entries, with duplicates, stored zeros and empty rows.
template <class T>
HostCsr<T> random_csr(Random& random, Index rows, Index cols, Index longest) {
  HostCsr<T> a;
  a.rows = rows;
  a.cols = cols;
  for (Index i = 0; i < rows; ++i) {
    for (Index left = cols > 0 ? pick(random, 0, longest) : 0; left > 0; --left) {
      a.columns.push_back(static_cast<std::int32_t>(pick(random, 0, cols - 1)));
      a.values.push_back(pick(random, 0, 15) == 0 ? T{} : random_value<T>(random));
    }
    a.offsets.push_back(a.entries());
  }
  return a;
}

/// Puts entries at the end of a row.
template <class T>
void append_to_row(HostCsr<T>& a, Index row, const std::vector<std::int32_t>& columns,
                   const std::vector<T>& values) {
  a.columns.insert(a.columns.begin() + a.offsets[row + 1], columns.begin(), columns.end());
  a.values.insert(a.values.begin() + a.offsets[row + 1], values.begin(), values.end());
  for (Index i = row + 1; i <= a.rows; ++i) a.offsets[i] += std::ssize(columns);
}

/// Scales the rows so that no solution overflows, and gives each a diagonal entry, some in two parts.
template <class T>
HostCsr<T> made_solvable(const HostCsr<T>& a, Random& random) {
  HostCsr<T> out{a.rows, a.cols, {0}, {}, {}};
  for (Index i = 0; i < a.rows; ++i) {
    if (pick(random, 0, 3) == 0) append(out, i, make<T>(1));
    for (Index p = a.offsets[i]; p < a.offsets[i + 1]; ++p) {
      if (a.columns[p] != i)
        append(out, a.columns[p],
               a.values[p] / make<T>(static_cast<double>(a.offsets[i + 1] - a.offsets[i])));
    }
    append(out, i, make<T>(2.5) + random_value<T>(random));
    out.offsets.push_back(out.entries());
  }
  return out;
}

/// 1 on the diagonal, and `below` just under it.
template <class T = double>
HostCsr<T> chain(Index rows, double below) {
  HostCsr<T> a{rows, rows, {0}, {}, {}};
  for (Index i = 0; i < rows; ++i) {
    if (i > 0) append(a, i - 1, make<T>(below));
    append(a, i, make<T>(1));
    a.offsets.push_back(a.entries());
  }
  return a;
}

constexpr int index_forms = 8;

/// Calls `body(view)` with a device copy of `a` in one of the index forms.
template <class T, class Body>
void with_index_form(const Queue& q, const HostCsr<T>& a, int form, const Body& body) {
  const int base = form % 2;
  const auto upload = [&]<class Integer>(Integer, const auto& numbers) {
    std::vector<Integer> shifted;
    for (const auto number : numbers) shifted.push_back(static_cast<Integer>(number + base));
    return Vector<Integer>(q, shifted);
  };
  const auto in_types = [&](auto offset, auto column) {
    const auto offsets = upload(offset, a.offsets);
    const auto columns = upload(column, a.columns);
    const Vector<T> values(q, a.values);
    body(csr(a.rows, a.cols, a.entries(), offsets.const_device().data(), columns.const_device().data(),
             values.const_device().data(), static_cast<IndexBase>(base)));
  };
  switch (form / 2 % 4) {
    case 0: return in_types(std::int32_t{}, std::int32_t{});
    case 1: return in_types(std::uint64_t{}, std::uint64_t{});
    case 2: return in_types(std::int64_t{}, std::uint32_t{});
    default: return in_types(std::uint32_t{}, std::int64_t{});
  }
}

/// [[2, 0], [1, 1]], which gives (1, 2) for the right-hand side (2, 3).
inline HostCsr<double> small_lower() { return {2, 2, {0, 1, 3}, {0, 0, 1}, {2, 1, 1}}; }

}  // namespace smalti::testing
