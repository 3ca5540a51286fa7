// Launches that the operations on block-sparse matrices share.
#pragma once

#include "blocks/matrix.hpp"
#include "sparse/keys.hpp"
#include "sparse/row_teams.hpp"

namespace smalti::detail::blocks {

/// The sums of the values before each index, and after them the total.
struct Prefix {
  Array<Index> sums;
  Index total = 0;
  Index* data() const { return sums.data(); }
};

template <class Value>
struct AddUp {
  Index count;
  Index* sums;
  Value value;
  SMALTI_FUNCTION void operator()(Index i, Index& sum, bool final) const {
    if (final) sums[i] = sum;
    if (i < count) sum += value(i);
  }
};

/// Of `value(i)`. Waits for `q`.
template <class Value>
Prefix prefix_sums(const Queue& q, const char* label, Index count, const Value& value) {
  Prefix prefix{{q, count + 1}};
  parallel_scan(q, label, count + 1, AddUp<Value>{count, prefix.data(), value}, prefix.total);
  return prefix;
}

/// The keys and numbers that the body `list(keys)` gives for some indices. As a sum it counts them, and as a
/// scan it stores them.
template <class List>
sparse::Keys sorted_keys(const Queue& q, const char* label, Span span, int bits, const List& list) {
  const RangePolicy range(span.first, span.last);
  sparse::Keys keys;
  parallel_reduce(q, label, range, list(keys), keys.count);
  keys = {{q, keys.count}, {q, keys.count}, keys.count};
  parallel_scan(q, label, range, list(keys));
  sparse::sort(q, keys, bits);
  return keys;
}

struct Cut {
  Index at, sum;
};

template <class Sums>
struct FindCut {
  Sums sums;
  Cut from;
  Index count, most;
  SMALTI_FUNCTION void operator()(Index /*only*/, Index& at, Index& sum) const {
    at = bisect(from.at + 1, count, [&](Index i) { return sums(i + 1) - from.sum <= most; });
    sum = sums(at);
  }
};

/// Calls `visit(from, to)` for consecutive ranges up to `whole.at`. `sums(i)` ascends from
/// 0 to `whole.sum` on the device, and by no more than `most()` within a range of several indices.
template <class Sums, class Most, class Visit>
void for_each_cut(const Queue& q, const Sums& sums, Cut whole, const Most& most, const Visit& visit) {
  for (Cut from{0, 0}, to = whole; from.at < whole.at; from = to, to = whole) {
    if (whole.sum - from.sum > most())
      parallel_reduce(q, "smalti::find_cut", 1, FindCut<Sums>{sums, from, whole.at, most()}, to.at, to.sum);
    visit(from, to);
  }
}

struct Stored {
  const Index* array;
  SMALTI_FUNCTION Index operator()(Index i) const { return array[i]; }
};

/// One thread's part of the work on a block.
struct Slice {
  const Team& team;
  Index number, count;

  SMALTI_FUNCTION Index begin(Index size) const { return count == 1 ? 0 : divide_up(size, count) * number; }
  SMALTI_FUNCTION Index end(Index size) const {
    return count == 1 ? size : smaller(size, divide_up(size, count) * (number + 1));
  }
  /// Calls `visit(e)` for this slice's share of the numbers below `size`.
  template <class Visit>
  SMALTI_FUNCTION void each(Index size, const Visit& visit) const {
    parallel_for(ThreadVectorRange(team, begin(size), end(size)), visit);
  }
  /// The same with `visit(i, j)`, column by column.
  template <class Visit>
  SMALTI_FUNCTION void each(Index rows, Index cols, const Visit& visit) const {
    if (team.vector_length() == 1 && count == 1) {
      for (Index j = 0; j < cols; ++j) {
        for (Index i = 0; i < rows; ++i) visit(i, j);
      }
      return;
    }
    each(rows * cols, [&](Index e) {
      const Index j = quotient(e, rows);
      visit(e - j * rows, j);
    });
  }
};

template <class Body>
struct SliceOfBlock {
  Index first, slices;
  Body body;
  SMALTI_FUNCTION void operator()(const Team& team, Index i) const {
    const Index block = slices == 1 ? i : quotient(i, slices);
    body(first + block, Slice{team, i - block * slices, slices});
  }
};

/// Calls `body(p, slice)` for each slice of the blocks from `first` to before `last`. Large blocks have
/// several unless they must stay `whole`.
template <class Body>
void for_each_block(const Queue& q, const char* label, const Blocks& a, Index first, Index last,
                    const Body& body, bool whole = false) {
  constexpr Index slice_elements = 4096;
  if (first >= last) return;
  const Index slices = whole ? 1 : divide_up(a.elements / a.count, slice_elements);
  sparse::for_each_row(q, label, (last - first) * slices, sparse::lanes_for(a.elements / 2 + 1, a.count),
                       SliceOfBlock<Body>{first, slices, body});
}
template <class Body>
void for_each_block(const Queue& q, const char* label, const Blocks& a, const Body& body,
                    bool whole = false) {
  for_each_block(q, label, a, 0, a.count, body, whole);
}

}  // namespace smalti::detail::blocks
