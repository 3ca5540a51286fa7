// Operations on block-sparse matrices. An input is a BlockSparseMatrix, perhaps `transposed`, `conjugated` or
// `adjoint`, and may be the output too. All give the same bits every run.
//
// Their work depends on what the device finds, so they may wait for it, and cannot be recorded. They throw
// InvalidArgument for block sizes that do not match, and OutOfMemory with the size that a result needs.
#pragma once

#include <smalti/block_sparse_matrix.hpp>
#include <smalti/elementwise.hpp>

namespace smalti {

/// A threshold for the Frobenius norms of blocks. 0 keeps everything, and a block with a NaN is always kept.
struct Filter {
  double threshold = 0;
};

/// Every eigenvalue's real part lies from `lower` to `upper`.
struct SpectralBounds {
  double lower, upper;
};

namespace detail {

namespace blocks {
class Plan;
}  // namespace blocks

struct BlockTerms {
  Factor alpha;
  BlockOperand a, b;
  Filter filter;
  blocks::Plan* plan = nullptr;
  bool planned = false;
  bool keeps_pattern = false;
};

SMALTI_API void multiply_blocks(const Queue& q, const BlockTerms& terms, const Factor& beta,
                                blocks::Matrix* c);
SMALTI_API BlockHandle multiply_blocks(const Queue& q, const BlockTerms& terms);
SMALTI_API std::shared_ptr<blocks::Plan> plan_blocks(const Queue& q, const BlockOperand& a,
                                                     const BlockOperand& b);
SMALTI_API Index planned_blocks(const blocks::Plan* plan);
SMALTI_API void add_blocks(const Queue& q, const Factor& alpha, const BlockOperand& a, const Factor& beta,
                           blocks::Matrix* b);
SMALTI_API void scale_blocks(const Queue& q, const Factor& alpha, blocks::Matrix* a);
SMALTI_API void add_to_diagonal(const Queue& q, const Factor& alpha, blocks::Matrix* a);
SMALTI_API void filter_blocks(const Queue& q, Filter filter, blocks::Matrix* a);
SMALTI_API void trace_blocks(const Queue& q, const blocks::Matrix* a, void* result);
SMALTI_API void dot_blocks(const Queue& q, const BlockOperand& a, const BlockOperand& b, void* result);
SMALTI_API SpectralBounds gershgorin_bounds(const Queue& q, const blocks::Matrix* a);

template <class T, class X>
BlockOperand block_operand(const X& x) {
  static_assert(std::is_same_v<ViewOf<X>, BlockSparseView<T>>,
                "this must be a block-sparse matrix of the same type");
  return view(x).operand;
}

template <class T>
using BlockFactor = CoefficientFor<BlockSparseView<T>>;

}  // namespace detail

/// c = alpha a b + beta c. c gets each block that a product reaches, and keeps its own unless beta is 0.
///
/// With a filter, two blocks are not multiplied if |alpha| times their norms is below the threshold divided
/// by the number of blocks in that row of a. Blocks of the result whose norm is below the threshold are
/// dropped.
template <class A, class B, class T>
void multiply(const Queue& q, const detail::BlockFactor<T>& alpha, const A& a, const B& b,
              const detail::BlockFactor<T>& beta, BlockSparseMatrix<T>& c, Filter filter = {}) {
  using detail::block_operand;
  detail::multiply_blocks(q, {alpha.factor(), block_operand<T>(a), block_operand<T>(b), filter},
                          beta.factor(), c.handle());
}

/// a b, as a new matrix.
template <class A, class B, class T = detail::ElementOf<A>>
BlockSparseMatrix<T> multiply(const Queue& q, const A& a, const B& b, Filter filter = {}) {
  using detail::block_operand;
  return BlockSparseMatrix<T>(
      detail::multiply_blocks(q, {{1}, block_operand<T>(a), block_operand<T>(b), filter}));
}

/// The same as `multiply` for the blocks that c has. It gains none and loses none.
template <class A, class B, class T>
void multiply_into_pattern(const Queue& q, const detail::BlockFactor<T>& alpha, const A& a, const B& b,
                           const detail::BlockFactor<T>& beta, BlockSparseMatrix<T>& c, Filter filter = {}) {
  detail::BlockTerms terms{alpha.factor(), detail::block_operand<T>(a), detail::block_operand<T>(b), filter};
  terms.keeps_pattern = true;
  detail::multiply_blocks(q, terms, beta.factor(), c.handle());
}

/// The pattern of a product, for operands whose patterns repeat. It holds no values. One thread at a time may
/// use it.
class BlockProductPlan {
 public:
  template <class A, class B, class T = detail::ElementOf<A>>
  BlockProductPlan(const Queue& q, const A& a, const B& b)
      : plan_(detail::plan_blocks(q, detail::block_operand<T>(a), detail::block_operand<T>(b))) {}
  BlockProductPlan(BlockProductPlan&&) noexcept = default;
  BlockProductPlan& operator=(BlockProductPlan&&) noexcept = default;

  /// The blocks of the product.
  Index blocks() const { return detail::planned_blocks(plan_.get()); }

  /// For smalti's own use.
  detail::blocks::Plan* handle() { return plan_.get(); }

 private:
  std::shared_ptr<detail::blocks::Plan> plan_;
};

/// `multiply` with no search for the pattern. Throws InvalidArgument unless a and b have the planned ones.
template <class A, class B, class T>
void multiply(const Queue& q, BlockProductPlan& plan, const detail::BlockFactor<T>& alpha, const A& a,
              const B& b, const detail::BlockFactor<T>& beta, BlockSparseMatrix<T>& c) {
  using detail::block_operand;
  detail::multiply_blocks(q,
                          {alpha.factor(), block_operand<T>(a), block_operand<T>(b), {}, plan.handle(), true},
                          beta.factor(), c.handle());
}

/// b = alpha a + beta b, with the blocks of each whose factor is not 0.
template <class A, class T>
void add(const Queue& q, const detail::BlockFactor<T>& alpha, const A& a, const detail::BlockFactor<T>& beta,
         BlockSparseMatrix<T>& b) {
  detail::add_blocks(q, alpha.factor(), detail::block_operand<T>(a), beta.factor(), b.handle());
}

/// a *= alpha. The pattern stays.
template <class T>
void scale(const Queue& q, const detail::BlockFactor<T>& alpha, BlockSparseMatrix<T>& a) {
  detail::scale_blocks(q, alpha.factor(), a.handle());
}

/// a += alpha I, which adds any missing diagonal block. Like `trace` and `gershgorin_bounds`, it needs the
/// same block sizes along both sides.
template <class T>
void add_to_diagonal(const Queue& q, const detail::BlockFactor<T>& alpha, BlockSparseMatrix<T>& a) {
  detail::add_to_diagonal(q, alpha.factor(), a.handle());
}

/// The transpose, as a new matrix.
template <class T>
BlockSparseMatrix<T> transpose(const Queue& q, const BlockSparseMatrix<T>& a) {
  return {q, transposed(a)};
}

/// Drops the blocks whose norm is below the threshold.
template <class T>
void filter(const Queue& q, Filter filter, BlockSparseMatrix<T>& a) {
  detail::filter_blocks(q, filter, a.handle());
}

template <class T>
T trace(const Queue& q, const BlockSparseMatrix<T>& a) {
  T result{};
  detail::trace_blocks(q, a.handle(), &result);
  return result;
}

/// The sum of a(i, j) b(i, j) over the blocks that both have. `dot(q, transposed(a), b)` is the trace of a b.
template <class T, class B>
T dot(const Queue& q, const BlockSparseView<T>& a, const B& b) {
  T result{};
  detail::dot_blocks(q, a.operand, detail::block_operand<T>(b), &result);
  return result;
}
template <class T, class B>
T dot(const Queue& q, const BlockSparseMatrix<T>& a, const B& b) {
  return dot(q, view(a), b);
}

/// The Frobenius norm.
template <class T>
RealFor<BlockSparseView<T>> norm(const Queue& q, const BlockSparseMatrix<T>& a) {
  return norm(q, a.blocks().values());
}

/// From the discs of the rows. A NaN makes both bounds infinite.
template <class T>
SpectralBounds gershgorin_bounds(const Queue& q, const BlockSparseMatrix<T>& a) {
  return detail::gershgorin_bounds(q, a.handle());
}

}  // namespace smalti
