// What a block-sparse matrix holds. Partitions and patterns never change, so matrices share them.
#pragma once

#include "backend/block_product.hpp"
#include "sparse/array.hpp"

namespace smalti::detail::blocks {

using sparse::Array;

/// Matrices live in a queue's pool of temporary memory, since mapping fresh memory takes as long as a
/// product. This keeps the queue alive for them, and gives the pool back after the last.
struct Arena {
  explicit Arena(const Queue& queue) : q(queue), temporaries(q) {}
  Queue q;
  sparse::Temporaries temporaries;
};
std::shared_ptr<const Arena> arena_of(const Queue& q);

struct Partition {
  Partition(const Queue& q, const BlockSizes& given);
  /// The total, were each size rounded up to 8, 16 or 24.
  Index padded(int multiple) const { return padded_[multiple / 8 - 1]; }

  std::shared_ptr<const Arena> arena;
  BlockSizes sizes;
  Array<Index> starts;
  Index largest = 0;
  Index even_size = 0;  ///< 0 if the sizes differ.

 private:
  Index padded_[3] = {};
};

struct Frame {
  std::shared_ptr<const Partition> rows, cols;

  /// With no blocks, but their sizes.
  Blocks view() const {
    return {.row_starts = rows->starts.data(),
            .col_starts = cols->starts.data(),
            .even_height = rows->even_size,
            .even_width = cols->even_size};
  }
};

/// Positions of blocks, in ascending order of row and column.
struct Positions {
  Positions() = default;
  Positions(const Queue& q, Index count) : rows(q, count), columns(q, count) {}
  Index count() const { return rows.size(); }

  Array<unsigned> rows, columns;
};

struct Pattern {
  std::shared_ptr<const Arena> arena;
  Frame frame;
  Positions positions;
  Array<Index> offsets, starts;
  Blocks view;  ///< With no values.

  /// Sets `view`, for blocks that all lie in the rows from `first_row` to before `last_row`.
  void make_view(Index first_row, Index last_row, Index elements);
};
using SharedPattern = std::shared_ptr<const Pattern>;

/// For blocks that all lie in the rows from `first_row` to before `last_row`. Waits for `q`.
SharedPattern make_pattern(const Queue& q, const Frame& frame, const Positions& positions, Index first_row,
                           Index last_row);
inline SharedPattern make_pattern(const Queue& q, const Frame& frame, const Positions& positions) {
  return make_pattern(q, frame, positions, 0, frame.rows->sizes.count());
}
SharedPattern diagonal_pattern(const Queue& q, const Frame& frame);
/// The blocks that either has. If that is no more than `b` has, it is `b` itself.
SharedPattern unite(const Queue& q, const Blocks& a, const SharedPattern& b);
/// Whether two patterns of one frame have the same blocks. It may wait for `q`.
bool same_positions(const Queue& q, const Blocks& a, const Blocks& b);
/// Likewise, of any frames.
bool same_blocks(const Queue& q, const Pattern& a, const Pattern& b);

struct Span {
  Index first, last;
  SMALTI_FUNCTION Index size() const { return last - first; }
};
/// The blocks in some of the rows that `a` covers. It may wait for `q`.
Span blocks_in(const Queue& q, const Blocks& a, Index first_row, Index last_row);

/// The memory that a matrix takes.
constexpr double bytes_for(ScalarType type, double blocks, double elements) {
  return 16 * blocks + static_cast<double>(size_of(type)) * elements;
}

struct Matrix {
  /// The values start as anything.
  Matrix(const Queue& q, ScalarType scalar, SharedPattern blocks);
  Matrix(const Matrix&) = default;
  /// The old values must go before their arena does.
  Matrix& operator=(Matrix other) {
    std::swap(arena, other.arena);
    std::swap(pattern, other.pattern);
    std::swap(values, other.values);
    return *this;
  }

  Blocks view() const {
    Blocks blocks = pattern->view;
    blocks.values = values.data();
    return blocks;
  }
  Dense vector() const { return contiguous(values.data(), pattern->view.elements); }
  double bytes() const {
    return bytes_for(type, static_cast<double>(pattern->view.count),
                     static_cast<double>(pattern->view.elements));
  }

  std::shared_ptr<const Arena> arena;
  ScalarType type;
  SharedPattern pattern;
  Array<char> values;
};

/// A matrix as it is read. A transposed one has a pattern of its own, and the same values.
struct Operand {
  explicit Operand(const Matrix& a) : stored(a.pattern), pattern(a.pattern), view(a.view()) {}
  /// If an `earlier` operand was transposed and had the same blocks, that spares sorting them again.
  Operand(const Queue& q, const Matrix& a, bool transposed, bool conjugate, const Operand* earlier = nullptr);
  const Frame& frame() const { return pattern->frame; }

  SharedPattern stored;  ///< The matrix's own.
  SharedPattern pattern;
  Blocks view;

 private:
  Array<Index> starts_;
};

}  // namespace smalti::detail::blocks
