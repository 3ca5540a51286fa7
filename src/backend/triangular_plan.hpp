// What a back end is given to plan a triangular solve, and what it gives back.
#pragma once

#include <vector>

#include <smalti/detail/descriptors.hpp>

namespace smalti::detail {

class Backend;

/// One triangle's checked pattern, on the host. It is always lower: unknown u depends on smaller ones only.
/// For an upper triangle, unknown u is row `size - 1 - u`.
struct TrianglePattern {
  Index size = 0;
  bool upper = false;
  bool unit_diagonal = false;

  /// The entries off the diagonal by unknown, with the unknown that each reads, and its place in the
  /// caller's values.
  std::vector<Index> offsets;
  std::vector<Index> columns;
  std::vector<Index> sources;

  /// The places of the values that add up to each diagonal entry. A unit diagonal has none.
  std::vector<Index> diagonal_offsets;
  std::vector<Index> diagonal_sources;

  /// The length of the longest chain of dependencies below each unknown, and the number of such lengths.
  std::vector<Index> level;
  Index levels = 0;

  Index length(Index u) const { return offsets[u + 1] - offsets[u]; }
  Index row(Index u) const { return upper ? size - 1 - u : u; }
};

/// A pattern laid out for one device. Vectors come in the order of the unknowns, and are not empty.
class TriangularPlan {
 public:
  virtual ~TriangularPlan() = default;
  /// Gathers the caller's values. A zero diagonal raises SingularMatrix, now or at the queue's next wait,
  /// and so does each solve until it is mended.
  virtual void set_values(Backend& queue, const Dense& values) = 0;
  virtual void solve(Backend& queue, const Dense& b, const Dense& x) const = 0;
};

}  // namespace smalti::detail
