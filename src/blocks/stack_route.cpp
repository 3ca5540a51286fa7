// A product as stacks that are listed on the device, a bounded part at a time. It suits large blocks that
// meet too seldom to share anything.
#include <smalti/stack.hpp>

#include "blocks/launches.hpp"
#include "blocks/routes.hpp"
#include "ops/gemm.hpp"

namespace smalti::detail::blocks {
namespace {

using Entry = MixedStackEntry<Index>;

struct CountProducts {
  Blocks a, b;
  Index first;
  SMALTI_FUNCTION Index operator()(Index i) const {
    return b.end(a.columns[first + i]) - b.begin(a.columns[first + i]);
  }
};

/// A product that is left out gets an empty entry.
struct ListProducts {
  BlockProduct p;
  Index first;
  const Index* before;
  Entry* entries;
  SMALTI_FUNCTION void operator()(const Team& team, Index i) const {
    const Index left = first + i;
    const Index row = p.a.rows[left];
    const Index inner = p.a.columns[left];
    parallel_for(ThreadVectorRange(team, before[i + 1] - before[i]), [&](Index e) {
      const Index right = p.b.begin(inner) + e;
      const Index col = p.b.columns[right];
      const Index target = p.filter.admits(left, right) ? find_block(p.c, row, col) : -1;
      entries[before[i] - before[0] + e] =
          target < 0 ? Entry{} : Entry{p.a.height(row),  p.b.width(col),    p.b.height(inner),
                                       p.a.starts[left], p.b.starts[right], p.c.starts[target]};
    });
  }
};

Dense pool_of(const Blocks& blocks) {
  Dense pool = contiguous(blocks.values, blocks.elements);
  pool.conjugate = blocks.conjugate;
  return pool;
}

}  // namespace

void multiply_by_stacks(const Queue& q, const Job& job, const BlockWork& work) {
  constexpr Index bytes_per_entry = 384;  // with the sort, whose memory the queue keeps and may double
  const BlockProduct& p = job.product;
  if (p.fresh) scale_output(q, p.type, {}, pool_of(p.c));
  const Index count = work.last_a - work.first_a;
  const Prefix before =
      prefix_sums(q, "smalti::count_products", count, CountProducts{p.a, p.b, work.first_a});
  const auto most = [&] { return smaller<Index>(job.copy_bytes, 256 << 20) / bytes_per_entry; };
  for_each_cut(q, Stored{before.data()}, {count, before.total}, most, [&](Cut from, Cut to) {
    const Array<Entry> entries(q, to.sum - from.sum);
    sparse::for_each_row(q, "smalti::list_products", to.at - from.at,
                         sparse::lanes_for(entries.size(), to.at - from.at),
                         ListProducts{p, work.first_a + from.at, before.data() + from.at, entries.data()});
    const Stack stack{.shape = {job.frame.rows->largest, job.frame.cols->largest, job.inner.largest},
                      .entries = {entries.data(), true},
                      .count = entries.size(),
                      .stride = sizeof(Entry) / sizeof(Index),
                      .mixed = true,
                      .transpose_b = p.b.row_major};
    detail::multiply_stack(q, p.type, p.alpha, stack, pool_of(p.a), pool_of(p.b), pool_of(p.c));
  });
}

}  // namespace smalti::detail::blocks
