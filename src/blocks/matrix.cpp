#include "blocks/matrix.hpp"

#include "blocks/launches.hpp"
#include "sparse/keys.hpp"
#include "support/message.hpp"

namespace smalti::detail::blocks {
namespace {

struct ElementsOf {
  Blocks a;
  SMALTI_FUNCTION Index operator()(Index p) const { return a.height(a.rows[p]) * a.width(a.columns[p]); }
};

struct EvenStart {
  Index* starts;
  Index elements;
  SMALTI_FUNCTION void operator()(Index p) const { starts[p] = p * elements; }
};

/// Waits for `q`.
Prefix starts_of(const Queue& q, const Blocks& a) {
  const Index elements = a.even_height * a.even_width;
  if (elements == 0) return prefix_sums(q, "smalti::block_starts", a.count, ElementsOf{a});
  const Prefix starts{{q, a.count + 1}, a.count * elements};
  parallel_for(q, "smalti::block_starts", a.count + 1, EvenStart{starts.data(), elements});
  q.wait();
  return starts;
}

/// It searches outwards from where the row would begin if all were equally long.
struct FindRow {
  Blocks a;
  Index* offsets;
  SMALTI_FUNCTION void operator()(Index i) const {
    const Index row = a.first_row + i;
    const double share = static_cast<double>(i) / static_cast<double>(a.last_row - a.first_row + 1);
    const auto guess = static_cast<Index>(share * static_cast<double>(a.count));
    offsets[i] = guess == 0 || a.rows[guess - 1] < row
                     ? gallop(
                           guess, a.count, [&](Index p) { return a.rows[p] < row; })
                     : guess - gallop(0, guess, [&](Index back) { return a.rows[guess - 1 - back] >= row; });
  }
};

struct Lacks {
  Blocks a, b;
  SMALTI_FUNCTION Index operator()(Index p) const { return find_block(b, a.rows[p], a.columns[p]) < 0; }
};

/// Places the blocks of a that b lacks, and then those of b, each after the other's that come before it.
struct Merge {
  Blocks a, b;
  const Index* added_before;
  unsigned* rows;
  unsigned* columns;

  SMALTI_FUNCTION void operator()(Index i) const {
    const bool added = i < a.count;
    if (added && added_before[i] == added_before[i + 1]) return;
    const Index p = added ? i : i - a.count;
    const unsigned row = (added ? a : b).rows[p];
    const unsigned column = (added ? a : b).columns[p];
    const Blocks& other = added ? b : a;
    const Index before = first_block_from(other, other.begin(row), other.end(row), column);
    const Index place = added ? before + added_before[p] : p + added_before[before];
    rows[place] = row;
    columns[place] = column;
  }
};

/// Gives the transposed pattern, and where each of its blocks starts in the original's values.
SharedPattern transpose_pattern(const Queue& q, const Pattern& original, Index* starts) {
  const Blocks a = original.view;
  sparse::Keys order{{q, a.count}, {q, a.count}, a.count};
  Key* keys = order.keys.data();
  Index* numbers = order.numbers.data();
  parallel_for(
      q, "smalti::block_columns", a.count, SMALTI_LAMBDA(Index p) {
        keys[p] = a.columns[p];
        numbers[p] = p;
      });
  sparse::sort(q, order, sparse::bits_for(original.frame.cols->sizes.count()));
  const Positions positions(q, a.count);
  const Index* sources = order.numbers.data();
  unsigned* rows = positions.rows.data();
  unsigned* columns = positions.columns.data();
  parallel_for(
      q, "smalti::transpose_pattern", a.count, SMALTI_LAMBDA(Index p) {
        rows[p] = a.columns[sources[p]];
        columns[p] = a.rows[sources[p]];
        starts[p] = a.starts[sources[p]];
      });
  return make_pattern(q, {original.frame.cols, original.frame.rows}, positions);
}

}  // namespace

std::shared_ptr<const Arena> arena_of(const Queue& q) {
  std::shared_ptr<const Arena> arena = q.backend()->block_arena.lock();
  if (!arena) q.backend()->block_arena = arena = std::make_shared<const Arena>(q);
  return arena;
}

Partition::Partition(const Queue& q, const BlockSizes& given)
    : arena(arena_of(q)), sizes(given), starts(q, sizes.count() + 1) {
  q.backend()->copy(sizes.starts().data(), starts.bytes(), starts.data());
  for (Index block = 0; block < sizes.count(); ++block) {
    largest = larger(largest, sizes.size(block));
    even_size = block == 0 || sizes.size(block) == even_size ? sizes.size(block) : 0;
    for (const int multiple : {8, 16, 24}) padded_[multiple / 8 - 1] += round_up(sizes.size(block), multiple);
  }
}

void Pattern::make_view(Index first_row, Index last_row, Index elements) {
  view = frame.view();
  view.first_row = first_row;
  view.last_row = last_row;
  view.count = positions.count();
  view.elements = elements;
  view.offsets = offsets.data();
  view.rows = positions.rows.data();
  view.columns = positions.columns.data();
  view.starts = starts.data();
}

SharedPattern make_pattern(const Queue& q, const Frame& frame, const Positions& positions, Index first_row,
                           Index last_row) {
  Pattern pattern{arena_of(q), frame, positions, {q, last_row - first_row + 1}};
  pattern.make_view(first_row, last_row, 0);
  parallel_for(q, "smalti::block_offsets", pattern.offsets.size(),
               FindRow{pattern.view, pattern.offsets.data()});
  const Prefix starts = starts_of(q, pattern.view);
  pattern.starts = starts.sums;
  pattern.make_view(first_row, last_row, starts.total);
  return std::make_shared<const Pattern>(std::move(pattern));
}

SharedPattern diagonal_pattern(const Queue& q, const Frame& frame) {
  Positions positions;
  positions.rows = positions.columns = {q, frame.rows->sizes.count()};
  unsigned* rows = positions.rows.data();
  parallel_for(
      q, "smalti::diagonal_pattern", positions.count(),
      SMALTI_LAMBDA(Index i) { rows[i] = static_cast<unsigned>(i); });
  return make_pattern(q, frame, positions);
}

SharedPattern unite(const Queue& q, const Blocks& a, const SharedPattern& b) {
  const Blocks own = b->view;
  if (a.count == 0 || (a.rows == own.rows && a.columns == own.columns)) return b;
  const Prefix added = prefix_sums(q, "smalti::count_new_blocks", a.count, Lacks{a, own});
  if (added.total == 0) return b;
  const Positions positions(q, own.count + added.total);
  parallel_for(q, "smalti::unite", a.count + own.count,
               Merge{a, own, added.data(), positions.rows.data(), positions.columns.data()});
  return make_pattern(q, b->frame, positions);
}

Span blocks_in(const Queue& q, const Blocks& a, Index first_row, Index last_row) {
  if (a.count == 0) return {0, 0};
  return {first_row == a.first_row ? 0 : sparse::fetch(q, a.offsets + (first_row - a.first_row)),
          last_row == a.last_row ? a.count : sparse::fetch(q, a.offsets + (last_row - a.first_row))};
}

bool same_positions(const Queue& q, const Blocks& a, const Blocks& b) {
  if (a.count != b.count) return false;
  if (a.rows == b.rows && a.columns == b.columns) return true;
  Index differences = 0;
  parallel_reduce(
      q, "smalti::compare_patterns", a.count,
      SMALTI_LAMBDA(Index p, Index & sum) {
        sum += a.rows[p] != b.rows[p] || a.columns[p] != b.columns[p] ? 1 : 0;
      },
      differences);
  return differences == 0;
}

bool same_blocks(const Queue& q, const Pattern& a, const Pattern& b) {
  return &a == &b || (a.frame.rows->sizes == b.frame.rows->sizes &&
                      a.frame.cols->sizes == b.frame.cols->sizes && same_positions(q, a.view, b.view));
}

Matrix::Matrix(const Queue& q, ScalarType scalar, SharedPattern blocks)
    : arena(arena_of(q)), type(scalar), pattern(std::move(blocks)) {
  if (bytes() > static_cast<double>(q.device().memory))
    throw OutOfMemory(
        message("a block-sparse matrix needs ", bytes(), " bytes, but the device has ", q.device().memory));
  values = {q, pattern->view.elements * size_of(type)};
}

Operand::Operand(const Queue& q, const Matrix& a, bool transposed, bool conjugate, const Operand* earlier)
    : Operand(a) {
  if (transposed) {
    const bool known =
        earlier != nullptr && earlier->view.row_major && same_blocks(q, *earlier->stored, *stored);
    starts_ = known ? earlier->starts_ : Array<Index>(q, view.count);
    pattern = known ? earlier->pattern : transpose_pattern(q, *stored, starts_.data());
    view = pattern->view;
    view.starts = starts_.data();
    view.values = a.values.data();
    view.row_major = true;
  }
  view.conjugate = conjugate && is_complex_type(a.type);
}

}  // namespace smalti::detail::blocks
