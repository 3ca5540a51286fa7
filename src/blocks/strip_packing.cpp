// A piece is the part of a block that lies in one strip. Sorting the pieces by strip and inner block brings
// those of each entry together.
#include "blocks/strip_packing.hpp"

#include "backend/dispatch.hpp"
#include "blocks/launches.hpp"
#include "sparse/keys.hpp"

namespace smalti::detail::blocks {
namespace {

struct PaddedGroups {
  const Index* starts;
  Index multiple;
  SMALTI_FUNCTION Index operator()(Index i) const {
    return round_up(divide_up(starts[i + 1] - starts[i], cell_side), multiple);
  }
};

struct FindOwner {
  const Index* first_groups;
  Span lines;
  unsigned* owners;
  SMALTI_FUNCTION void operator()(Index group) const {
    owners[group] =
        static_cast<unsigned>(lines.first + first_not_below(first_groups, 1, lines.size(), group + 1) - 1);
  }
};

struct Pieces {
  Axis::View axis;
  Packing given;
  int inner_bits;
  Key* keys = nullptr;
  Index* blocks = nullptr;

  SMALTI_FUNCTION Index line(Index p) const {
    return axis.of_a ? given.blocks.rows[p] : given.blocks.columns[p];
  }
  SMALTI_FUNCTION Index inner(Index p) const {
    return axis.of_a ? given.blocks.columns[p] : given.blocks.rows[p];
  }
  SMALTI_FUNCTION Span strips(Index p) const {
    const Index k = inner(p);
    return k >= given.inner.first && k < given.inner.last && given.used[k] != 0 ? axis.strips(line(p))
                                                                                : Span{0, 0};
  }

  SMALTI_FUNCTION void operator()(Index p, Index& count) const { count += strips(p).size(); }
  SMALTI_FUNCTION void operator()(Index p, Index& count, bool final) const {
    if (!final) return (*this)(p, count);
    for (Span left = strips(p); left.size() > 0; ++left.first) {
      keys[count] = static_cast<Key>(left.first) << inner_bits | inner(p);
      blocks[count++] = p;
    }
  }

  /// Where a piece's block begins and ends, in groups from the start of its strip.
  SMALTI_FUNCTION Span reach(Index piece) const {
    const Span groups = axis.groups(line(blocks[piece]));
    const Index start = static_cast<Index>(keys[piece] >> inner_bits) * axis.strip_groups();
    return {groups.first - start, groups.last - start};
  }
  template <class Visit>
  SMALTI_FUNCTION void for_each_group(Index piece, const Visit& visit) const {
    const auto [first, last] = reach(piece);
    for (Index group = larger<Index>(first, 0); group < smaller<Index>(last, axis.strip_groups()); ++group)
      visit(axis.shape.place(axis.of_a, static_cast<int>(group)), group - first);
  }
};

struct DescribeEntry {
  Pieces pieces;
  const Index* runs;
  StripEntry* entries;
  StripNorms* norms;
  Index* entry_of_piece;

  SMALTI_FUNCTION void operator()(Index e) const {
    const Index inner = pieces.inner(pieces.blocks[runs[e]]);
    const Blocks& blocks = pieces.given.blocks;
    unsigned groups = 0;
    double largest = 0;
    if (norms != nullptr) norms[e] = {};  // the kernel copies those of absent groups too
    for (Index piece = runs[e]; piece < runs[e + 1]; ++piece) {
      entry_of_piece[piece] = e;
      const double norm = norms != nullptr ? pieces.given.norms[pieces.blocks[piece]] : 0;
      largest = larger(largest, norm >= 0 ? norm : highest<double>);
      pieces.for_each_group(piece, [&](int place, Index) {
        groups |= 1U << place;
        if (norms != nullptr) norms[e].values[place] = norm;
      });
    }
    if (norms != nullptr) norms[e].values[StripNorms::largest] = largest;
    const Index depth = pieces.axis.of_a ? blocks.width(inner) : blocks.height(inner);
    entries[e] = {static_cast<unsigned>(inner), groups, 0,
                  static_cast<unsigned>(divide_up(depth, cell_side))};
  }
};

struct PlaceCells {
  StripEntry* entries;
  SMALTI_FUNCTION void operator()(Index e, Index& cells, bool final) const {
    if (final) entries[e].first_cell = static_cast<unsigned>(cells);
    cells += Index{entries[e].chunks} * bits_set(entries[e].groups);
  }
};

template <class T>
struct PackPiece {
  Pieces pieces;
  const Index* entry_of_piece;
  const StripEntry* entries;
  T* cells;

  SMALTI_FUNCTION void operator()(const Team& team, Index piece) const {
    const StripEntry entry = entries[entry_of_piece[piece]];
    const Blocks& blocks = pieces.given.blocks;
    const MatrixView<T> block = blocks.block<T>(pieces.blocks[piece]);
    const MatrixView<T> lines = pieces.axis.of_a ? block : transposed(block);
    pieces.for_each_group(piece, [&](int place, Index group) {
      T* first = cells + (Index{entry.first_cell} + bits_set(entry.groups & ((1U << place) - 1))) * cell_size;
      parallel_for(ThreadVectorRange(team, Index{entry.chunks} * (cell_size / 2)), [&](Index pair) {
        const Index chunk = pair / (cell_size / 2);
        const auto line = static_cast<int>(pair / (cell_side / 2) % cell_side);
        const auto k = static_cast<int>(pair % (cell_side / 2) * 2);
        const auto value = [&](Index i, Index l) {
          return i < lines.rows() && l < lines.cols() ? conjugate_if(blocks.conjugate, lines(i, l)) : T{};
        };
        const T values[2] = {value(group * cell_side + line, chunk * cell_side + k),
                             value(group * cell_side + line, chunk * cell_side + k + 1)};
        T* cell = first + chunk * bits_set(entry.groups) * cell_size;
        for (int i = 0; i < 2; ++i) cell[place_in_cell(pieces.axis.of_a, line, k + i)] = values[i];
      });
    });
  }
};

}  // namespace

Axis::Axis(const Queue& q, const Index* starts, Span lines, const StripShape& shape, bool of_a) {
  const Prefix groups = prefix_sums(q, "smalti::count_groups", lines.size(),
                                    PaddedGroups{starts + lines.first, of_a ? shape.row_groups : 1});
  first_groups_ = groups.sums;
  owners_ = {q, groups.total};
  parallel_for(q, "smalti::find_owners", groups.total, FindOwner{groups.data(), lines, owners_.data()});
  view_ = {{groups.total, groups.data(), owners_.data()}, starts, lines.first, shape, of_a};
}

PackedOperand pack(const Queue& q, ScalarType type, const Axis& axis, const Packing& packing) {
  Pieces pieces{axis.view(), packing, sparse::bits_for(packing.inner.last)};
  const sparse::Keys sorted =
      sorted_keys(q, "smalti::list_pieces", packing.span, sparse::bits_for(axis.strips()) + pieces.inner_bits,
                  [&](const sparse::Keys& keys) {
                    pieces.keys = keys.keys.data();
                    pieces.blocks = keys.numbers.data();
                    return pieces;
                  });
  pieces.keys = sorted.keys.data();
  pieces.blocks = sorted.numbers.data();
  const sparse::Keys found = sparse::distinct(q, sorted, true);
  PackedOperand packed{
      {q, axis.strips() + 1}, {q, found.count}, {q, packing.norms != nullptr ? found.count : 0}};
  sparse::find_rows(q, found.keys.data(), found.count, pieces.inner_bits, axis.strips(), 0,
                    packed.offsets.data());
  const Array<Index> entry_of_piece(q, sorted.count);
  parallel_for(q, "smalti::describe_entries", found.count,
               DescribeEntry{pieces, found.numbers.data(), packed.entries.data(), packed.norms.data(),
                             entry_of_piece.data()});
  Index cells = 0;
  parallel_scan(q, "smalti::place_cells", found.count, PlaceCells{packed.entries.data()}, cells);
  packed.cells = {q, cells * cell_size * size_of(type)};
  with_blas_type(type, [&]<class T>(T) {
    sparse::for_each_row(q, "smalti::pack_cells", sorted.count, cell_size / 2,
                         PackPiece<T>{pieces, entry_of_piece.data(), packed.entries.data(),
                                      reinterpret_cast<T*>(packed.cells.data())});
  });
  return packed;
}

}  // namespace smalti::detail::blocks
