// Block-sparse matrices on the host, and reference operations on them.
#pragma once

#include <map>

#include "support/device.hpp"

namespace smalti::testing {

inline BlockSizes random_sizes(Random& random, Index count, const std::vector<Index>& choices) {
  std::vector<Index> sizes(count);
  for (Index& size : sizes) size = choices[pick(random, 0, std::ssize(choices) - 1)];
  return BlockSizes(sizes);
}

/// Each block is column-major.
template <class T, class Element = T>
struct HostBlocks {
  BlockSizes rows, cols;
  std::map<std::pair<Index, Index>, std::vector<Element>> blocks;

  std::vector<Element>& at(Index row, Index col) {
    return blocks.try_emplace({row, col}, rows.size(row) * cols.size(col)).first->second;
  }

  HostBlocks read_as(bool transposed, bool conjugate) const {
    HostBlocks other{transposed ? cols : rows, transposed ? rows : cols};
    for (const auto& [position, values] : blocks) {
      const auto [row, col] = position;
      auto& to = transposed ? other.at(col, row) : other.at(row, col);
      for (Index e = 0, m = rows.size(row); e < std::ssize(values); ++e)
        to[transposed ? e / m + e % m * cols.size(col) : e] = conjugate_if(conjugate, values[e]);
    }
    return other;
  }

  BlockSparseMatrix<T> on(const Queue& q) const {
    std::vector<BlockPosition> positions;
    std::vector<T> all;
    for (const auto& [position, values] : blocks) {
      positions.push_back({position.first, position.second});
      all.insert(all.end(), values.begin(), values.end());
    }
    return {q, rows, cols, positions, all};
  }
};

template <class T>
using ExactBlocks = HostBlocks<T, ExactSum<T>>;

/// With `decades`, the blocks' magnitudes spread over so many.
template <class T>
HostBlocks<T> random_blocks(Random& random, const BlockSizes& rows, const BlockSizes& cols, Index percent,
                            int decades = 0) {
  HostBlocks<T> a{rows, cols};
  for (Index row = 0; row < rows.count(); ++row) {
    for (Index col = 0; col < cols.count(); ++col) {
      if (pick(random, 0, 99) >= percent) continue;
      const T size = make<T>(std::pow(10.0, -static_cast<double>(pick(random, 0, decades))));
      for (T& value : a.at(row, col)) value = size * random_value<T>(random);
    }
  }
  return a;
}

template <class T>
HostBlocks<T> blocks_of(const Queue& q, const BlockSparseMatrix<T>& a) {
  HostBlocks<T> found{a.row_sizes(), a.col_sizes()};
  a.for_each_block(q, [&](BlockPosition at, MatrixView<const T> block) {
    EXPECT_TRUE(found.blocks.empty() || found.blocks.rbegin()->first < std::pair(at.row, at.col));
    std::copy_n(block.data(), block.rows() * block.cols(), found.at(at.row, at.col).begin());
  });
  return found;
}

template <class Element>
double norm_of(const std::vector<Element>& block) {
  long double sum = 0;
  for (const Element& e : block) {
    if constexpr (requires { e.value; }) {
      sum += std::norm(e.value);
    } else {
      sum += std::norm(widen(e));
    }
  }
  return static_cast<double>(std::sqrt(sum));
}

template <class T>
void add_multiple(ExactBlocks<T>& sum, T factor, const HostBlocks<T>& a) {
  if (factor == T{}) return;
  for (const auto& [position, values] : a.blocks) {
    auto& to = sum.at(position.first, position.second);
    for (std::size_t e = 0; e < values.size(); ++e) to[e].add(widen(factor) * widen(values[e]));
  }
}

/// alpha a b + beta c, with the products filtered but no block dropped.
template <class T>
ExactBlocks<T> exact_product(T alpha, const HostBlocks<T>& a, const HostBlocks<T>& b, T beta,
                             const HostBlocks<T>& c, double threshold = 0) {
  ExactBlocks<T> sum{c.rows, c.cols};
  add_multiple(sum, beta, c);
  if (alpha == T{}) return sum;
  for (const auto& [left, x] : a.blocks) {
    const auto [row, inner] = left;
    const auto in_row = std::distance(a.blocks.lower_bound({row, 0}), a.blocks.lower_bound({row + 1, 0}));
    for (auto right = b.blocks.lower_bound({inner, 0});
         right != b.blocks.end() && right->first.first == inner; ++right) {
      const auto& y = right->second;
      if (threshold > 0 &&
          std::abs(alpha) * norm_of(x) * norm_of(y) < threshold / static_cast<double>(in_row))
        continue;
      auto& to = sum.at(row, right->first.second);
      for (Index e = 0, m = a.rows.size(row), k = a.cols.size(inner); e < std::ssize(to); ++e) {
        for (Index l = 0; l < k; ++l)
          to[e].add(widen(alpha) * widen(x[e % m + l * m]) * widen(y[l + e / m * k]));
      }
    }
  }
  return sum;
}

template <class Blocks>
Blocks without_below(Blocks a, double threshold) {
  std::erase_if(a.blocks, [&](const auto& block) { return norm_of(block.second) < threshold; });
  return a;
}

template <class T>
::testing::AssertionResult matches(const HostBlocks<T>& found, const ExactBlocks<T>& expected, Index terms) {
  if (found.blocks.size() != expected.blocks.size())
    return ::testing::AssertionFailure()
           << "there are " << found.blocks.size() << " blocks, not " << expected.blocks.size();
  for (const auto& [position, values] : found.blocks) {
    const auto exact = expected.blocks.find(position);
    for (std::size_t e = 0; e < values.size(); ++e) {
      if (exact == expected.blocks.end() ||
          exact->second[e].error_of(widen(values[e])) > 2 * tolerance<T>(terms))
        return ::testing::AssertionFailure() << "element " << e << " of block (" << position.first << ", "
                                             << position.second << ") is wrong";
    }
  }
  return ::testing::AssertionSuccess();
}

template <class T>
BlockSparseView<T> read_as(const BlockSparseMatrix<T>& a, bool transposed, bool conjugate) {
  const BlockSparseView<T> turned = transposed ? smalti::transposed(a) : view(a);
  return conjugate ? conjugated(turned) : turned;
}

/// Mixes of sizes on either side of the cells, panels and strips of the GPU's kernel.
inline const std::vector<std::vector<Index>> size_mixes{{1},        {1, 4}, {5, 13}, {23}, {2, 8, 16, 17, 33},
                                                        {1, 7, 110}};

}  // namespace smalti::testing
