// Between block-sparse matrices and other forms. Every argument has been checked.
#pragma once

#include <span>

#include "blocks/matrix.hpp"

namespace smalti::detail::blocks {

/// The positions are the host's, and the values may be.
Matrix from_list(const Queue& q, ScalarType type, const Frame& frame,
                 std::span<const BlockPosition> positions, const Dense& values);
Matrix from_csr(const Queue& q, ScalarType type, const Frame& frame, const Csr& a);
Matrix from_dense(const Queue& q, ScalarType type, const Frame& frame, const Dense& a);

/// The arrays are the host's. Waits for `q`.
void to_csr(const Queue& q, const Matrix& a, Index* offsets, std::int32_t* columns, void* values);

/// A dense matrix that stands for some block rows and block columns.
struct Window {
  Span rows, cols;
  Dense dense;
};
/// Fills the window.
void to_dense(const Queue& q, ScalarType type, const Blocks& a, const Window& to);
/// Sets the blocks of `to` that lie in the window, or adds to them.
void take_dense(const Queue& q, ScalarType type, const Window& from, bool adds, const Blocks& to);

}  // namespace smalti::detail::blocks
