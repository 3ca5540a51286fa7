// Operations on each block of a list. A team owns a block.
#include "backend/dispatch.hpp"
#include "portable/operations.hpp"
#include "portable/squares.hpp"

#include <smalti/parallel.hpp>

namespace smalti::detail::portable {
namespace {

/// Null, and reported, for one that is not within the pool.
template <class T>
SMALTI_FUNCTION T* block_at(const BlockList& list, Index i, Index size) {
  const Index offset = integer_at(list.offsets.integers, i * list.offsets.stride);
  if (holds(list.pool, offset, size)) return item_data<T>(list.pool, 0) + offset;
  *list.stray = 1;
  return nullptr;
}

/// Where element `at` of a transposed block was.
SMALTI_FUNCTION inline Index source_of(Index at, Index rows, Index cols) {
  const Index row = quotient(at, cols);
  return row + (at - row * cols) * rows;
}

template <class T>
struct TransposeInScratch {
  BlockList list;
  Index rows, cols;

  SMALTI_FUNCTION void operator()(const Team& team) const {
    T* block = block_at<T>(list, team.league_rank(), list.size);
    if (block == nullptr) return;
    T* held = team.team_scratch().take<T>(list.size);
    parallel_for(TeamVectorRange(team, list.size), [&](Index at) { held[at] = block[at]; });
    team.team_barrier();
    parallel_for(TeamVectorRange(team, list.size),
                 [&](Index at) { block[at] = held[source_of(at, rows, cols)]; });
  }
};

/// Blocks from `first` on go to `held`, or come `back` from there transposed.
template <class T>
struct TransposeInMemory {
  BlockList list;
  Index rows, cols, first;
  T* held;
  bool back;

  SMALTI_FUNCTION void operator()(Index at, Index i) const {
    T* block = block_at<T>(list, first + i, list.size);
    if (block == nullptr) return;
    if (back) {
      block[at] = held[i * list.size + source_of(at, rows, cols)];
    } else {
      held[i * list.size + at] = block[at];
    }
  }
};

template <class T>
struct BlockNorm {
  BlockList list;
  Dense norms;

  SMALTI_FUNCTION void operator()(const Team& team) const {
    const Index i = team.league_rank();
    const Index size = list.sizes.integers.data != nullptr
                           ? integer_at(list.sizes.integers, i * list.sizes.stride)
                           : list.size;
    const T* block = size == 0 ? nullptr : block_at<T>(list, i, size);
    if (block == nullptr && size != 0) return;
    const auto norm = norm_across(TeamVectorRange(team, size), block);
    single(PerTeam(team), [&] { piece_of<RealOf<T>>(norms, 0)(i, 0) = norm; });
  }
};

}  // namespace

void transpose_blocks(const Queue& q, const BlockList& list, Index rows) {
  constexpr Index most_scratch = 32 << 10;  // which every device has
  constexpr Index most_staged = 8 << 20;    // stays in a GPU's cache between the two passes
  const Index cols = list.size / rows;
  const Index count = list.offsets.count;
  with_blas_type(list.type, [&]<class T>(T) {
    if (list.size <= most_scratch / Index{sizeof(T)}) {
      return parallel_for(q, "smalti::transpose_blocks",
                          TeamPolicy<>(count, auto_size, 32).scratch_per_team(scratch_size<T>(list.size)),
                          TransposeInScratch<T>{list, rows, cols});
    }
    const Index at_once = smaller(count, larger<Index>(1, most_staged / Index{sizeof(T)} / list.size));
    auto* held = static_cast<T*>(q.backend()->staging(at_once * list.size * sizeof(T)));
    for (Index first = 0; first < count; first += at_once) {
      for (const bool back : {false, true}) {
        parallel_for(q, "smalti::transpose_blocks",
                     MDRangePolicy<2, Fastest::first>({0, 0}, {list.size, smaller(at_once, count - first)}),
                     TransposeInMemory<T>{list, rows, cols, first, held, back});
      }
    }
  });
}

void block_norms(const Queue& q, const BlockList& list, const Dense& norms) {
  with_blas_type(list.type, [&]<class T>(T) {
    parallel_for(q, "smalti::block_norms", TeamPolicy<>(list.offsets.count, 1, 32),
                 BlockNorm<T>{list, norms});
  });
}

}  // namespace smalti::detail::portable
