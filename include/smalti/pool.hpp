// Pools: arrays of packed column-major blocks, which offsets pick out.
//
// A pool is a contiguous vector that the device can reach. A bare pointer stands for one of unknown size,
// against which no offset can be checked. Offsets count elements, and are 32- or 64-bit integers. Pools hold
// float, double or complex.
#pragma once

#include <smalti/elementwise.hpp>

namespace smalti {

namespace detail {

/// The view that a pool stands for, and the pool itself where that may be a container.
template <class X>
X& as_pool(X& x, std::enable_if_t<!std::is_pointer_v<X>, int> = 0) {
  return x;  // NOLINT(bugprone-return-const-ref-from-parameter): it is always a named argument
}
template <class T>
VectorView<T> as_pool(T* data) {
  return {data, unknown_size};
}

template <class X>
using PoolOf = std::decay_t<decltype(as_pool(std::declval<X&>()))>;

template <class X>
IntegerVector integer_vector(const X& x) {
  using Integer = ElementOf<X>;
  static_assert(std::is_integral_v<Integer> && (sizeof(Integer) == 4 || sizeof(Integer) == 8),
                "offsets and sizes are 32- or 64-bit integers");
  const Dense given = input<1>(x);
  return {{given.data, sizeof(Integer) == 8}, given.rows, given.row_stride};
}

SMALTI_API void transpose_blocks(const Queue& q, ScalarType type, Index rows, Index cols,
                                 const IntegerVector& offsets, const Dense& pool);
/// With null `sizes`, each block has `size` elements.
SMALTI_API void block_norms(const Queue& q, ScalarType type, Index size, const IntegerVector* sizes,
                            const IntegerVector& offsets, const Dense& pool, const Dense& norms);

}  // namespace detail

/// Turns the `rows` x `cols` block at each offset into its transpose, in place. The blocks may have any size,
/// and must not overlap. `offsets` is a vector that the device can reach.
///
/// A block that is not within the pool is left alone, and raises InvalidArgument: here on a CPU queue, and at
/// the next `wait()` on a GPU.
template <class Offsets, class Pool>
void transpose_blocks(const Queue& q, Index rows, Index cols, const Offsets& offsets, Pool&& pool) {
  auto&& blocks = detail::as_pool(pool);
  detail::write_to<1>(blocks, [&](const detail::Dense& output) {
    detail::transpose_blocks(q, detail::scalar_type<detail::ElementOf<decltype(blocks)>>(), rows, cols,
                             detail::integer_vector(offsets), output);
  });
}

/// The Frobenius norm of the block at each offset, which overflows only if the result does. `sizes` counts
/// the blocks' elements: one number for all, or a vector like `offsets`. Errors are as for
/// `transpose_blocks`.
template <class Sizes, class Offsets, class Pool, class Norms>
void block_norms(const Queue& q, const Sizes& sizes, const Offsets& offsets, const Pool& pool,
                 Norms&& norms) {
  using Blocks = detail::PoolOf<const Pool>;
  static_assert(std::is_same_v<detail::ElementOf<Norms>, RealFor<Blocks>>, "norms have the pool's real type");
  const auto run = [&](Index size, const detail::IntegerVector* each) {
    detail::write_to<1>(norms, [&](const detail::Dense& output) {
      detail::block_norms(q, detail::scalar_type<detail::ElementOf<Blocks>>(), size, each,
                          detail::integer_vector(offsets), detail::input<1>(detail::as_pool(pool)), output);
    });
  };
  if constexpr (std::is_integral_v<Sizes>) {
    run(static_cast<Index>(sizes), nullptr);
  } else {
    const detail::IntegerVector each = detail::integer_vector(sizes);
    run(0, &each);
  }
}

}  // namespace smalti
