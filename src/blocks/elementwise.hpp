// Operations that treat each block of a matrix by itself. Factors are numbers here.
#pragma once

#include <smalti/block_sparse.hpp>

#include "blocks/matrix.hpp"

namespace smalti::detail::blocks {

/// A multiple of a matrix. One with no blocks adds nothing.
struct Addend {
  Factor factor;
  Blocks blocks;
};

/// A factor of 0 leaves the blocks unread.
inline Addend addend(const Factor& factor, const Blocks& blocks) {
  return {factor, is_known(factor, 0) ? Blocks{} : blocks};
}

/// Sets each block of `to` to x + y, where a missing block counts as zeros. Either may be `to` itself.
void assign(const Queue& q, const Matrix& to, const Addend& x, const Addend& y = {});

/// Each diagonal block is there.
void shift_diagonal(const Queue& q, const Factor& alpha, const Matrix& a);

/// The Frobenius norm of each block.
Array<double> norms_of(const Queue& q, ScalarType type, const Blocks& a);

/// Without the blocks whose norm is below the threshold. If there are none, it shares a's values.
Matrix without_small_blocks(const Queue& q, const Matrix& a, double threshold);

// These wait for `q`, and the results are the host's.
void trace(const Queue& q, const Matrix& a, void* result);
void dot(const Queue& q, ScalarType type, const Blocks& a, const Blocks& b, void* result);
SpectralBounds gershgorin_bounds(const Queue& q, const Matrix& a);

}  // namespace smalti::detail::blocks
