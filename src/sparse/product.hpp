// Matrices made ready for a sparse product: for a single call, or for a plan.
#pragma once

#include "sparse/arrange.hpp"

namespace smalti::detail::sparse {

/// The matrix that a transposed `a` stands for, in the queue's staging memory. It neither waits nor, once
/// warm, allocates. A sum along a row of it goes down a column of `a`, so its order is fixed.
Csr stage_transpose(const Queue& q, ScalarType type, const Csr& a);

/// A copy of a matrix as it is to be read, with sorted rows and the narrowest indices.
class SortedMatrix {
 public:
  /// `a` has valid indices. Waits for `q`, and leaves the values to be set.
  SortedMatrix(const Queue& q, ScalarType type, const Csr& a);

  void set_values(const Queue& q, const Dense& values) const;
  const Csr& view() const { return view_; }
  Index longest_row() const { return longest_row_; }

 private:
  ScalarType type_;
  OwnedPattern pattern_;
  Array<unsigned> narrow_offsets_;
  Array<char> values_;
  Csr view_;
  Index longest_row_ = 0;
};

}  // namespace smalti::detail::sparse
