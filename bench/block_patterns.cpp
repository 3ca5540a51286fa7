#include "block_patterns.hpp"

#include <algorithm>
#include <array>
#include <numbers>

namespace smalti::bench {

void BlockPattern::add_row(std::vector<int> found) {
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  for (const int col : found)
    starts.push_back(starts.back() + rows.size(std::ssize(offsets) - 1) * cols.size(col));
  columns.insert(columns.end(), found.begin(), found.end());
  offsets.push_back(std::ssize(columns));
}

Index BlockPattern::find(Index row, Index col) const {
  const Index p = std::lower_bound(columns.begin() + offsets[row], columns.begin() + offsets[row + 1], col) -
                  columns.begin();
  return p < offsets[row + 1] && columns[p] == col ? p : -1;
}

std::vector<BlockPosition> BlockPattern::positions() const {
  std::vector<BlockPosition> all;
  for (Index row = 0; row < rows.count(); ++row) {
    for (Index p = offsets[row]; p < offsets[row + 1]; ++p) all.push_back({row, columns[p]});
  }
  return all;
}

BlockPattern random_pattern(Index rows, const std::vector<Index>& sizes, double occupancy, Random& random) {
  std::vector<Index> all(rows);
  for (Index row = 0; row < rows; ++row) all[row] = sizes[row % sizes.size()];
  BlockPattern pattern{BlockSizes(all), BlockSizes(all)};
  std::geometric_distribution<Index> gap(occupancy);
  for (Index row = 0; row < rows; ++row) {
    std::vector<int> found;
    for (Index col = gap(random); col < rows; col += 1 + gap(random)) found.push_back(static_cast<int>(col));
    pattern.add_row(std::move(found));
  }
  return pattern;
}

BlockPattern banded_pattern(Index molecules, Index size, double neighbours, Random& random) {
  using Point = std::array<double, 3>;
  const double side = std::cbrt(molecules);
  const double cut_off = std::cbrt(neighbours * 3 / 4 / std::numbers::pi);
  std::vector<Point> points(molecules);
  for (Point& point : points)
    std::ranges::generate(point, [&] { return (random_value<double>(random) + 1) / 2 * side; });
  std::ranges::sort(points, {},
                    [](const Point& p) { return Point{std::floor(p[0]), std::floor(p[1]), p[2]}; });
  BlockPattern pattern{BlockSizes::uniform(molecules, size), BlockSizes::uniform(molecules, size)};
  for (const Point& point : points) {
    std::vector<int> found;
    for (int other = 0; other < molecules; ++other) {
      double square = 0;
      for (int axis = 0; axis < 3; ++axis) {
        const double apart = std::abs(point.at(axis) - points[other].at(axis));
        square += std::pow(std::min(apart, side - apart), 2);
      }
      if (square <= cut_off * cut_off) found.push_back(other);
    }
    pattern.add_row(std::move(found));
  }
  return pattern;
}

BlockPattern file_pattern(const MatrixFile& file, bool transposed) {
  BlockPattern pattern{BlockSizes::uniform(transposed ? file.cols : file.rows, 1),
                       BlockSizes::uniform(transposed ? file.rows : file.cols, 1)};
  std::vector<std::vector<int>> lines(pattern.rows.count());
  for (Index e = 0; e < file.entries(); ++e) {
    const auto row = static_cast<int>(file.sparse ? file.row_indices[e] : e % file.rows);
    const auto col = static_cast<int>(file.sparse ? file.col_indices[e] : e / file.rows);
    lines[transposed ? col : row].push_back(transposed ? row : col);
  }
  for (std::vector<int>& line : lines) pattern.add_row(std::move(line));
  return pattern;
}

BlockPattern product_pattern(const BlockPattern& a, const BlockPattern& b) {
  BlockPattern c{a.rows, b.cols};
  std::vector<Index> last_row(b.cols.count(), -1);
  for (Index row = 0; row < a.rows.count(); ++row) {
    std::vector<int> found;
    for (Index p = a.offsets[row]; p < a.offsets[row + 1] && std::ssize(found) < b.cols.count(); ++p) {
      for (Index r = b.offsets[a.columns[p]]; r < b.offsets[a.columns[p] + 1]; ++r) {
        if (std::exchange(last_row[b.columns[r]], row) != row) found.push_back(b.columns[r]);
      }
    }
    c.add_row(std::move(found));
  }
  return c;
}

}  // namespace smalti::bench
