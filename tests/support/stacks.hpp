// Random stacks over pools of small whole numbers, whose products are exact in any order.
#pragma once

#include <algorithm>

#include "support/device.hpp"

namespace smalti::testing {

using Entry = MixedStackEntry<int>;

template <class T>
struct StackCase {
  std::vector<Entry> entries;  ///< Grouped.
  std::vector<T> a, b, c;
  BlockShape largest;

  /// Each of `runs` blocks of c has 1 to `longest` entries, with sides from the lists. Blocks lie 0 to 2
  /// elements apart.
  StackCase(Random& random, const std::vector<int>& ms, const std::vector<int>& ns,
            const std::vector<int>& ks, int runs, int longest)
      : largest{std::ranges::max(ms), std::ranges::max(ns), std::ranges::max(ks)} {
    const auto any = [&](const std::vector<int>& list) {
      return list[pick(random, 0, std::ssize(list) - 1)];
    };
    const auto grow = [&](std::vector<T>& pool, Index count) {
      while (count-- > 0)
        pool.push_back(
            make<T>(static_cast<double>(pick(random, -2, 2)), static_cast<double>(pick(random, -2, 2))));
    };
    grow(a, largest.m * largest.k + 50);
    grow(b, largest.k * largest.n + 50);
    for (int run = 0; run < runs; ++run) {
      const int m = any(ms);
      const int n = any(ns);
      grow(c, pick(random, 0, 2));
      for (Index left = pick(random, 1, longest); left > 0; --left) {
        const int k = any(ks);
        const auto place = [&](const std::vector<T>& pool, int size) {
          return static_cast<int>(std::ssize(pool) - size - pick(random, 0, 1) * pick(random, 0, 50));
        };
        entries.push_back({m, n, k, place(a, m * k), place(b, k * n), static_cast<int>(c.size())});
      }
      grow(c, Index{m} * n);
    }
  }

  template <class Integer = int>
  std::vector<StackEntry<Integer>> offsets(int base = 0) const {
    std::vector<StackEntry<Integer>> list;
    for (const Entry& e : entries)
      list.push_back({Integer(e.a + base), Integer(e.b + base), Integer(e.c + base)});
    return list;
  }

  std::vector<T> expected(T alpha = 1, bool transpose_b = false, bool conjugate_a = false,
                          bool conjugate_b = false) const {
    std::vector<T> sums = c;
    for (const Entry& e : entries) {
      for (int j = 0; j < e.n; ++j) {
        for (int l = 0; l < e.k; ++l) {
          const T factor =
              alpha * conjugate_if(conjugate_b, b[e.b + (transpose_b ? j + l * e.n : l + j * e.k)]);
          for (int i = 0; i < e.m; ++i)
            sums[e.c + i + j * e.m] += conjugate_if(conjugate_a, a[e.a + i + l * e.m]) * factor;
        }
      }
    }
    return sums;
  }

  /// What c is after `call(a, b, c)` on copies in the device's memory.
  template <class Call>
  std::vector<T> after(const Queue& q, const Call& call) const {
    Vector<T> sums(q, c);
    call(Vector<T>(q, a), Vector<T>(q, b), sums);
    return sums.to_vector(q);
  }
  template <class Stack>
  std::vector<T> product(const Queue& q, const Stack& stack) const {
    return after(q, [&](const auto& x, const auto& y, auto& z) { multiply_stack(q, stack, x, y, z); });
  }
};

template <class T>
::testing::AssertionResult same_values(const std::vector<T>& found, const std::vector<T>& expected) {
  const auto [at, other] = std::ranges::mismatch(found, expected);
  if (at == found.end() && other == expected.end()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << "they differ first at element " << at - found.begin() << " of " << found.size();
}

}  // namespace smalti::testing
