// Prepares a product for the back end's StripKernel: lists its tasks, and has its operands packed. If the
// copies would be too large, the inner side is taken in several passes.
#include "blocks/launches.hpp"
#include "blocks/routes.hpp"
#include "blocks/strip_packing.hpp"
#include "sparse/keys.hpp"

namespace smalti::detail::blocks {
namespace {

/// Counts the cells at each inner block: first those of a, and then those of b where a has any.
struct CountCells {
  Blocks blocks;
  bool of_b;
  Index* cells;
  SMALTI_FUNCTION void operator()(Index p) const {
    Index* count = cells + (of_b ? blocks.rows[p] : blocks.columns[p]);
    if (of_b && atomic_load(count) == 0) return;
    atomic_add(count, divide_up(blocks.height(blocks.rows[p]), cell_side) *
                          divide_up(blocks.width(blocks.columns[p]), cell_side));
  }
};

constexpr Index band = 16;

/// Tasks go through bands of a's strips, which stay in the cache while those of b stream past.
struct ListTasks {
  Blocks c;
  Axis::View rows, cols;
  Index across;
  Key* keys;
  Index* blocks;

  /// Without the one that the block on its left has listed.
  SMALTI_FUNCTION Span new_strips(Index p) const {
    const Span own = cols.strips(c.columns[p]);
    if (p == 0 || c.rows[p - 1] != c.rows[p]) return own;
    return {larger(own.first, cols.strips(c.columns[p - 1]).last), own.last};
  }
  SMALTI_FUNCTION void operator()(Index p, Index& count) const {
    count += rows.strips(c.rows[p]).size() * new_strips(p).size();
  }
  SMALTI_FUNCTION void operator()(Index p, Index& count, bool final) const {
    if (!final) return (*this)(p, count);
    for (Span down = rows.strips(c.rows[p]); down.size() > 0; ++down.first) {
      for (Span right = new_strips(p); right.size() > 0; ++right.first) {
        keys[count] = (down.first / band * across + right.first) * band + down.first % band;
        blocks[count++] = p;
      }
    }
  }
};

struct DescribeTask {
  ListTasks list;
  const Index* runs;
  StripTask* tasks;
  SMALTI_FUNCTION void operator()(Index i) const {
    const auto key = static_cast<Index>(list.keys[runs[i]]);
    const Index column = key / band;
    StripTask& task = tasks[i];
    task.a_strip = static_cast<unsigned>(column / list.across * band + key % band);
    task.b_strip = static_cast<unsigned>(column % list.across);
    for (int worker = 0; worker < StripShape::workers_down; ++worker) {
      const Index group =
          Index{task.a_strip} * list.rows.strip_groups() + Index{worker} * list.rows.shape.row_groups;
      task.first_blocks[worker] = -1;
      for (Index item = runs[i]; item < runs[i + 1] && group < list.rows.axis.groups; ++item) {
        if (list.c.rows[list.blocks[item]] == list.rows.axis.owners[group])
          task.first_blocks[worker] = list.blocks[item];
      }
    }
  }
};

Array<StripTask> list_tasks(const Queue& q, const Blocks& c, const Axis& rows, const Axis& cols) {
  const auto list = [&](const sparse::Keys& keys) {
    return ListTasks{c, rows.view(), cols.view(), cols.strips(), keys.keys.data(), keys.numbers.data()};
  };
  const sparse::Keys sorted =
      sorted_keys(q, "smalti::list_tasks", {0, c.count},
                  sparse::bits_for(round_up(rows.strips(), band) * cols.strips()), list);
  const sparse::Keys found = sparse::distinct(q, sorted, true);
  const Array<StripTask> tasks(q, found.count);
  parallel_for(q, "smalti::describe_tasks", found.count,
               DescribeTask{list(sorted), found.numbers.data(), tasks.data()});
  return tasks;
}

}  // namespace

StripShape strip_shape_for(const Job& job) {
  const Partition& rows = *job.frame.rows;
  return strip_shape(is_complex_type(job.product.type), 4 * rows.padded(24) <= 3 * rows.padded(16));
}

void multiply_by_strips(const Queue& q, StripKernel& kernel, const Job& job, const BlockWork& work) {
  const BlockProduct& p = job.product;
  const Index inner = job.inner.sizes.count();
  const Array<Index> cells = sparse::zeros<Index>(q, inner);
  parallel_for(q, "smalti::count_cells", RangePolicy(work.first_a, work.last_a),
               CountCells{p.a, false, cells.data()});
  parallel_for(q, "smalti::count_cells", p.b.count, CountCells{p.b, true, cells.data()});
  const Prefix before = prefix_sums(q, "smalti::count_cells", inner, Stored{cells.data()});

  const StripShape shape = strip_shape_for(job);
  const Axis rows(q, p.c.row_starts, {p.c.first_row, p.c.last_row}, shape, true);
  const Axis cols(q, p.c.col_starts, {0, work.cols}, shape, false);
  const Array<StripTask> tasks = list_tasks(q, p.c, rows, cols);
  StripProblem s{p, shape, rows.view().axis, cols.view().axis, {}, {}, tasks.data(), tasks.size()};
  const auto most_cells = [&] { return job.copy_bytes / (cell_size * size_of(p.type)); };
  for_each_cut(q, Stored{before.data()}, {inner, before.total}, most_cells, [&](Cut from, Cut to) {
    const Span pass{from.at, to.at};
    const PackedOperand a =
        pack(q, p.type, rows, {p.a, {work.first_a, work.last_a}, pass, cells.data(), p.filter.a_weights});
    const PackedOperand b =
        pack(q, p.type, cols, {p.b, blocks_in(q, p.b, from.at, to.at), pass, cells.data(), p.filter.b_norms});
    s.a = a.view();
    s.b = b.view();
    kernel.multiply(s);
    s.product.fresh = false;
  });
}

}  // namespace smalti::detail::blocks
