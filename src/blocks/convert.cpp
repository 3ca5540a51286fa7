#include "blocks/convert.hpp"

#include <algorithm>
#include <numeric>

#include "backend/dispatch.hpp"
#include "blocks/launches.hpp"
#include "ops/gemm.hpp"
#include "sparse/arrange.hpp"
#include "sparse/keys.hpp"

namespace smalti::detail::blocks {
namespace {

/// The block, of `count`, that holds a row or a column.
SMALTI_FUNCTION inline Index block_of(const Index* starts, Index count, Index line) {
  return first_not_below(starts, 1, count, line + 1) - 1;
}

/// Adds up the given blocks of each position.
template <class T>
struct GatherBlocks {
  Blocks to;
  const T* given;
  const Index* runs;
  const Index* sources;
  SMALTI_FUNCTION void operator()(Index p, const Slice& slice) const {
    slice.each(to.starts[p + 1] - to.starts[p], [&](Index e) {
      T sum = given[sources[runs[p]] + e];
      for (Index s = runs[p] + 1; s < runs[p + 1]; ++s) sum += given[sources[s] + e];
      to.data<T>(p)[e] = sum;
    });
  }
};

/// Visits the entries of a CSR matrix with their blocks.
struct Entries {
  SparsePattern a;
  const Index* row_starts;
  const Index* col_starts;
  Index block_rows, block_cols;

  template <class Visit>
  SMALTI_FUNCTION void of_line(const Team& team, Index line, const Visit& visit) const {
    const Index row = block_of(row_starts, block_rows, line);
    parallel_for(ThreadVectorRange(team, a.offsets[line], a.offsets[line + 1]),
                 [&](Index e) { visit(e, row, block_of(col_starts, block_cols, a.columns[e])); });
  }
};

struct KeyEntries {
  Entries entries;
  int column_bits;
  Key* keys;
  SMALTI_FUNCTION void operator()(const Team& team, Index line) const {
    entries.of_line(team, line, [&](Index e, Key row, Key col) { keys[e] = row << column_bits | col; });
  }
};

template <class T>
struct PlaceEntries {
  Entries entries;
  Dense values;
  Blocks to;
  SMALTI_FUNCTION void operator()(const Team& team, Index line) const {
    entries.of_line(team, line, [&](Index e, Index row, Index col) {
      to.block<T>(find_block(to, row, col))(line - to.row_starts[row],
                                            entries.a.columns[e] - to.col_starts[col]) =
          entries.a.value<T>(values, e);
    });
  }
};

/// Positions count along the rows.
template <class T>
struct HasNonZero {
  Piece<T> a;
  const Index* row_starts;
  const Index* col_starts;
  Index block_cols;
  SMALTI_FUNCTION Index operator()(Index position) const {
    const Index row = quotient(position, block_cols);
    const Index col = position - row * block_cols;
    for (Index j = col_starts[col]; j < col_starts[col + 1]; ++j) {
      for (Index i = row_starts[row]; i < row_starts[row + 1]; ++i) {
        if (!equals(a(i, j), 0)) return 1;
      }
    }
    return 0;
  }
};

enum class Move { to_window, from_window, add_from_window };

template <class T>
struct MoveBlock {
  Blocks a;
  Window window;
  Move move;
  SMALTI_FUNCTION void operator()(Index p, const Slice& slice) const {
    const Index col = a.columns[p];
    if (col < window.cols.first || col >= window.cols.last) return;
    const MatrixView<T> block = a.block<T>(p);
    const Piece<T> part =
        piece_of<T>(window.dense, 0)
            .block(a.row_starts[a.rows[p]] - a.row_starts[window.rows.first],
                   a.col_starts[col] - a.col_starts[window.cols.first], block.rows(), block.cols());
    if (move == Move::to_window)
      return slice.each(block.rows(), block.cols(),
                        [&](Index i, Index j) { part(i, j) = conjugate_if(a.conjugate, block(i, j)); });
    slice.each(block.rows(), block.cols(), [&](Index i, Index j) {
      const T value = conjugate_if(window.dense.conjugate, part(i, j));
      block(i, j) = move == Move::from_window ? value : block(i, j) + value;
    });
  }
};

void move_blocks(const Queue& q, ScalarType type, const Blocks& a, const Window& window, Move move) {
  const Span span = blocks_in(q, a, window.rows.first, window.rows.last);
  with_blas_type(type, [&]<class T>(T) {
    for_each_block(q, "smalti::move_blocks", a, span.first, span.last, MoveBlock<T>{a, window, move});
  });
}

/// The elements of a block row lie in the same stretch of a CSR matrix as of the blocks.
template <class T>
struct ListEntries {
  Blocks a;
  Index* offsets;
  std::int32_t* columns;
  T* values;

  SMALTI_FUNCTION Index line_start(Index row, Index i) const {
    const Index first = a.starts[a.begin(row)];
    return first + i * quotient(a.starts[a.end(row)] - first, a.height(row));
  }
  SMALTI_FUNCTION void operator()(Index line) const {
    const Index row = block_of(a.row_starts, a.last_row, line);
    offsets[line] = line_start(row, line - a.row_starts[row]);
  }
  SMALTI_FUNCTION void operator()(Index p, const Slice& slice) const {
    const Index row = a.rows[p];
    const MatrixView<T> block = a.block<T>(p);
    const Index before = quotient(a.starts[p] - a.starts[a.begin(row)], block.rows());
    slice.each(block.cols(), block.rows(), [&](Index j, Index i) {
      const Index entry = offsets[a.row_starts[row] + i] + before + j;
      columns[entry] = static_cast<std::int32_t>(a.col_starts[a.columns[p]] + j);
      values[entry] = block(i, j);
    });
  }
};

template <class T>
Array<T> upload(const Queue& q, const T* values, Index count) {
  const Array<T> array(q, count);
  if (count > 0) q.backend()->copy(values, array.bytes(), array.data());
  return array;
}
template <class T>
Array<T> upload(const Queue& q, const std::vector<T>& values) {
  return upload(q, values.data(), std::ssize(values));
}

}  // namespace

Matrix from_list(const Queue& q, ScalarType type, const Frame& frame,
                 std::span<const BlockPosition> positions, const Dense& values) {
  const auto key = [&](Index given) { return std::pair(positions[given].row, positions[given].col); };
  std::vector<Index> order(positions.size());
  std::iota(order.begin(), order.end(), 0);
  const bool sorted = std::ranges::is_sorted(order, {}, key);
  if (!sorted) std::ranges::stable_sort(order, {}, key);
  std::vector<unsigned> rows;
  std::vector<unsigned> columns;
  std::vector<Index> runs;
  for (Index s = 0; s < std::ssize(order); ++s) {
    if (s > 0 && key(order[s]) == key(order[s - 1])) continue;
    rows.push_back(static_cast<unsigned>(positions[order[s]].row));
    columns.push_back(static_cast<unsigned>(positions[order[s]].col));
    runs.push_back(s);
  }
  Positions distinct;
  distinct.rows = upload(q, rows);
  distinct.columns = upload(q, columns);
  const Matrix a(q, type, make_pattern(q, frame, distinct));
  if (sorted && runs.size() == order.size()) {
    if (values.rows > 0) q.backend()->copy(values.data, a.values.bytes(), a.values.data());
    return a;
  }

  runs.push_back(std::ssize(order));
  std::vector<Index> starts{0};
  for (const auto& [row, col] : positions)
    starts.push_back(starts.back() + frame.rows->sizes.size(row) * frame.cols->sizes.size(col));
  for (Index& source : order) source = starts[source];
  with_blas_type(type, [&]<class T>(T) {
    const Array<T> given = upload(q, static_cast<const T*>(values.data), values.rows);
    for_each_block(q, "smalti::gather_blocks", a.view(),
                   GatherBlocks<T>{a.view(), given.data(), upload(q, runs).data(), upload(q, order).data()});
  });
  q.wait();
  return a;
}

Matrix from_csr(const Queue& q, ScalarType type, const Frame& frame, const Csr& a) {
  if (a.entries == 0) return {q, type, make_pattern(q, frame, {})};
  const sparse::OwnedPattern sorted = sparse::arrange(q, a, {}, sparse::Lifetime::temporary);
  const Entries entries{sorted.view, frame.rows->starts.data(), frame.cols->starts.data(),
                        frame.rows->sizes.count(), frame.cols->sizes.count()};
  const int column_bits = sparse::bits_for(entries.block_cols);
  const int lanes = sparse::lanes_for(entries.a.entries, entries.a.rows);
  sparse::Keys keys{{q, entries.a.entries}, {}, entries.a.entries};
  sparse::for_each_row(q, "smalti::block_keys", entries.a.rows, lanes,
                       KeyEntries{entries, column_bits, keys.keys.data()});
  sparse::sort(q, keys, sparse::bits_for(entries.block_rows) + column_bits, column_bits);
  keys = sparse::distinct(q, keys, false);

  const Positions positions(q, keys.count);
  const Key* found = keys.keys.data();
  unsigned* rows = positions.rows.data();
  parallel_for(
      q, "smalti::take_rows", keys.count,
      SMALTI_LAMBDA(Index p) { rows[p] = static_cast<unsigned>(found[p] >> column_bits); });
  sparse::take_columns(q, found, keys.count, column_bits, positions.columns.data());
  const Matrix result(q, type, make_pattern(q, frame, positions));
  scale_output(q, type, {}, result.vector());
  with_blas_type(type, [&]<class T>(T) {
    sparse::for_each_row(q, "smalti::place_entries", entries.a.rows, lanes,
                         PlaceEntries<T>{entries, values_of(a), result.view()});
  });
  return result;
}

Matrix from_dense(const Queue& q, ScalarType type, const Frame& frame, const Dense& a) {
  const Index down = frame.rows->sizes.count();
  const Index across = frame.cols->sizes.count();
  const Prefix kept = with_blas_type(type, [&]<class T>(T) {
    return prefix_sums(
        q, "smalti::find_blocks", down * across,
        HasNonZero<T>{piece_of<T>(a, 0), frame.rows->starts.data(), frame.cols->starts.data(), across});
  });
  const Positions positions(q, kept.total);
  const Index* before = kept.data();
  unsigned* rows = positions.rows.data();
  unsigned* columns = positions.columns.data();
  parallel_for(
      q, "smalti::list_found", down * across, SMALTI_LAMBDA(Index position) {
        if (before[position] == before[position + 1]) return;
        rows[before[position]] = static_cast<unsigned>(position / across);
        columns[before[position]] = static_cast<unsigned>(position % across);
      });
  const Matrix result(q, type, make_pattern(q, frame, positions));
  take_dense(q, type, {{0, down}, {0, across}, a}, false, result.view());
  return result;
}

void to_csr(const Queue& q, const Matrix& a, Index* offsets, std::int32_t* columns, void* values) {
  const Index lines = a.pattern->frame.rows->sizes.total();
  const Index entries = a.view().elements;
  if (entries == 0) return;
  with_blas_type(a.type, [&]<class T>(T) {
    const Array<Index> found_offsets(q, lines);
    const Array<std::int32_t> found_columns(q, entries);
    const Array<T> found_values(q, entries);
    const ListEntries<T> body{a.view(), found_offsets.data(), found_columns.data(), found_values.data()};
    parallel_for(q, "smalti::line_offsets", lines, body);
    for_each_block(q, "smalti::list_entries", a.view(), body);
    q.backend()->copy(body.offsets, found_offsets.bytes(), offsets);
    q.backend()->copy(body.columns, found_columns.bytes(), columns);
    q.backend()->copy(body.values, found_values.bytes(), values);
  });
  offsets[lines] = entries;
  q.wait();
}

void to_dense(const Queue& q, ScalarType type, const Blocks& a, const Window& to) {
  scale_output(q, type, {}, to.dense);
  move_blocks(q, type, a, to, Move::to_window);
}

void take_dense(const Queue& q, ScalarType type, const Window& from, bool adds, const Blocks& to) {
  move_blocks(q, type, to, from, adds ? Move::add_from_window : Move::from_window);
}

}  // namespace smalti::detail::blocks
