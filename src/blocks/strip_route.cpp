// Prepares a product for the back end's StripKernel: lists its tasks, and packs its operands. If the copies
// would be too large, the inner side is taken in several passes.
#include "backend/dispatch.hpp"
#include "blocks/launches.hpp"
#include "blocks/routes.hpp"
#include "blocks/strip_lists.hpp"

namespace smalti::detail::blocks {
namespace {

SMALTI_FUNCTION inline Index cells_of(const Blocks& a, Index p) {
  return divide_up(a.height(a.rows[p]), cell_side) * divide_up(a.width(a.columns[p]), cell_side);
}

/// Counts the cells at each inner block: first those of a, and then those of b where a has any.
struct CountCells {
  Blocks blocks;
  bool of_b;
  Index* cells;
  SMALTI_FUNCTION void operator()(Index p) const {
    Index* count = cells + (of_b ? blocks.rows[p] : blocks.columns[p]);
    if (!of_b || atomic_load(count) > 0) atomic_add(count, cells_of(blocks, p));
  }
};

struct CellsInPass {
  Blocks a;
  Index first;
  Span pass;
  SMALTI_FUNCTION Index operator()(Index i) const {
    const Index k = a.columns[first + i];
    return k >= pass.first && k < pass.last ? cells_of(a, first + i) : 0;
  }
};

/// Packs one group of a block's lines. Its cells lie `groups` apart.
template <bool OfA, class T>
SMALTI_FUNCTION void pack(const Team& team, const MatrixView<T>& lines, bool conjugate, Index group, T* to, Index groups) {
  parallel_for(ThreadVectorRange(team, divide_up(lines.cols(), cell_side) * cell_size), [&](Index e) {
    const auto within = static_cast<int>(e & (cell_size - 1));
    const Index chunk = e / cell_size;
    const int place = OfA ? within % (cell_size / 2) * 2 + within / (cell_size / 2) : within;
const Index line = group * cell_side + place / cell_side; const Index k = chunk * cell_side + place % cell_side;
    to[chunk * groups * cell_size + within] =
        line < lines.rows() && k < lines.cols() ? conjugate_if(conjugate, lines(line, k)) : T{};
  });
}

template <class T>
struct PackA {
  StripProblem s;
  T* packed;
  SMALTI_FUNCTION void operator()(Index p, const Slice& slice) const {
    const Index* cell = s.a_cells + (p - s.first_a);
    if (cell[0] == cell[1]) return;
    const MatrixView<T> block = s.product.a.block<T>(p);
    const Index groups = divide_up(block.rows(), cell_side);
    for (Index group = slice.begin(groups); group < slice.end(groups); ++group)
      pack<true>(slice.team, block, s.product.a.conjugate, group, packed + (*cell + group) * cell_size, groups);
  }
};

/// Describes the entries of b, and then packs them.
template <class T>
struct PackB {
  Blocks b;
  StripListing listing;
  const Index* cells_before;
  unsigned* rows;
  StripEntry* entries;
  const double* block_norms;
  double* norms;
  T* packed;

  SMALTI_FUNCTION unsigned groups_of(Index entry) const {
    unsigned groups = 0;
    listing.for_each_group(b, entry, [&](int place, Index, Index) { groups |= 1U << place; });
    return groups;
  }
  SMALTI_FUNCTION Index operator()(Index entry) const {
    return bits_set(groups_of(entry)) * divide_up(b.height(b.rows[listing.first_blocks[entry]]), cell_side);
  }
  SMALTI_FUNCTION void operator()(const Team& team, Index entry) const {
    const unsigned groups = groups_of(entry);
    T* to = packed + cells_before[entry] * cell_size;
    single(PerThread(team), [&] {
      rows[entry] = b.rows[listing.first_blocks[entry]];
      entries[entry] = {static_cast<unsigned>(cells_before[entry]), groups};
    });
    listing.for_each_group(b, entry, [&](int place, Index p, Index group) {
      if (norms != nullptr) single(PerThread(team), [&] { norms[entry * listing.strip_groups + place] = block_norms[p]; });
      pack<false>(team, transposed(b.block<T>(p)), b.conjugate, group, to, bits_set(groups));
      to += cell_size;
    });
  }
};

/// `s` has its tasks. `used` is not 0 for the rows of b that a names.
template <class T>
void run_pass(const Queue& q, StripKernel& kernel, StripProblem s, const Strips& strips, const BlockWork& work,
              Span pass, const Index* used) {
  const BlockProduct p = s.product;
  const Prefix a_cells = prefix_sums(q, "smalti::count_cells", work.last_a - work.first_a, CellsInPass{p.a, work.first_a, pass});
  const Array<T> packed_a(q, a_cells.total * cell_size);
  s.a_cells = a_cells.data();
  s.packed_a = packed_a.data();
  for_each_block(q, "smalti::pack_a", p.a, work.first_a, work.last_a, PackA<T>{s, packed_a.data()});

  const StripList list = strips.entries(q, p.b, pass, used);
  const Index count = list.sorted.count;
  const Array<Index> offsets = strips.offsets(q, list);
  const Array<unsigned> rows(q, count);
  const Array<StripEntry> entries(q, count);
  const Array<double> norms(q, p.filter.active() ? count * s.shape.strip_groups : 0);
  PackB<T> body{p.b, list.view, nullptr, rows.data(), entries.data(), p.filter.b_norms, norms.data()};
  const Prefix b_cells = prefix_sums(q, "smalti::count_cells", count, body);
  const Array<T> packed_b(q, b_cells.total * cell_size);
  body.cells_before = b_cells.data();
  body.packed = packed_b.data();
  sparse::for_each_row(q, "smalti::pack_b", count, 32, body);

  s.product.filter.b_norms = norms.data();
  s.entry_offsets = offsets.data();
  s.entry_rows = rows.data();
  s.entries = entries.data();
  s.packed_b = packed_b.data();
  kernel.multiply(s);
}

}  // namespace

StripShape strip_shape_for(const Job& job) {
  const Partition& rows = *job.frame.rows;
  bool tall = 7 * rows.padded(32) <= 8 * rows.padded(16);
  if (getenv("TALL")) tall = atoi(getenv("TALL")); // TEMP
  if (getenv("G")) return {tall ? 4 : 2, atoi(getenv("G"))}; // TEMP
 return strip_shape(is_complex_type(job.product.type), tall);
}

void multiply_by_strips(const Queue& q, StripKernel& kernel, const Job& job, const BlockWork& work) {
  const BlockProduct& p = job.product;
  const Index inner = job.inner.sizes.count();
  const Array<Index> cells = sparse::zeros<Index>(q, inner);
  parallel_for(q, "smalti::count_cells", RangePolicy(work.first_a, work.last_a), CountCells{p.a, false, cells.data()});
  parallel_for(q, "smalti::count_cells", p.b.count, CountCells{p.b, true, cells.data()});
  const Prefix before = prefix_sums(q, "smalti::count_cells", inner, Stored{cells.data()});

  const StripShape shape = strip_shape_for(job);
  const Strips strips(q, p.c, *job.frame.cols, shape);
  const Array<StripTask> tasks = strips.tasks(q, p.c);
  StripProblem s{.product = p, .shape = shape, .group_starts = strips.group_starts(), .first_a = work.first_a,
                 .tasks = tasks.data(), .task_count = tasks.size()};
  for_each_cut(q, Stored{before.data()}, {inner, before.total}, [&] { return job.copy_bytes / (cell_size * size_of(p.type)); },
               [&](Cut from, Cut to) {
                 with_blas_type(p.type, [&]<class T>(T) { run_pass<T>(q, kernel, s, strips, work, {from.at, to.at}, cells.data()); });
                 s.product.fresh = false;
               });
}

}  // namespace smalti::detail::blocks
