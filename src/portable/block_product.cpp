// Block-sparse products on the team layer. A thread owns a row of c, or a part of one, and takes the blocks of
// that row of a in turn. Its lanes share out the blocks of b that each one meets, and add straight into c, so
// the speed is that of memory for small blocks.
#include "backend/dispatch.hpp"
#include "portable/operations.hpp"
#include "portable/quad.hpp"
#include "sparse/row_teams.hpp"

namespace smalti::detail::portable {
namespace {

template <class T>
struct MultiplyRow {
  BlockProduct p;
  Index parts;    ///< Of each row.
  Index helpers;  ///< The lanes that share one pair of blocks.

  SMALTI_FUNCTION void operator()(const Team& team, Index item) const {
    const Blocks& b = p.b;
    const Blocks& c = p.c;
    const Index row = c.first_row + quotient(item, parts);
    const Index length = divide_up(c.end(row) - c.begin(row), parts);
    const Index first = c.begin(row) + (item - (row - c.first_row) * parts) * length;
    const Index last = smaller(first + length, c.end(row));
    if (first >= last) return;
    if (p.fresh)
      parallel_for(ThreadVectorRange(team, c.starts[first], c.starts[last]), [&](Index e) { static_cast<T*>(c.values)[e] = {}; });

    const Index m = c.height(row);
    for (Index left = p.a.begin(row); left < p.a.end(row); ++left) {
      const Index inner = p.a.columns[left];
      const MatrixView<T> a = p.a.block<T>(left, m, b.height(inner));
      Index begin = b.begin(inner);
      Index end = b.end(inner);
      if (parts > 1 || end - begin > last - first) {
        begin = first_block_from(b, begin, end, c.columns[first]);
        end = first_block_from(b, begin, end, Index{c.columns[last - 1]} + 1);
      }
      parallel_for(ThreadVectorRange(team, (end - begin) * helpers), [&](Index t) {
        const Index right = begin + quotient(t, helpers);
        const Index target = p.filter.admits(left, right) ? find_block(c, first, last, b.columns[right]) : -1;
        if (target < 0) return;
        const Index n = b.width(b.columns[right]);
        for (Index number = t - (right - begin) * helpers; number < quads_in(m, n); number += helpers) {
          Quad<T> quad(number, m, n);
          quad.add(a, p.a.conjugate, b.block<T>(right, a.cols(), n), b.conjugate, a.cols());
          quad.add_to(c.data<T>(target), factor_value<T>(p.alpha, 0));
        }
      });
    }
  }
};

}  // namespace

void multiply_blocks(const Queue& q, const BlockProduct& p) {
  const bool cpu = q.device().kind == DeviceKind::cpu;
  const Index rows = p.c.last_row - p.c.first_row;
  const Index busy = Index{q.device().units} * (cpu ? 4 : 64);
  const Index parts = smaller(divide_up(busy, rows), divide_up(p.c.count, rows));
  const auto side = static_cast<Index>(std::lround(std::sqrt(p.c.elements / p.c.count)));
  const Index helpers = cpu ? 1 : smaller<Index>(32, quads_in(side, side));
  const Index pairs = divide_up(p.b.count, p.b.last_row * parts);
  with_blas_type(p.type, [&]<class T>(T) {
    sparse::for_each_row(q, "smalti::multiply_blocks", rows * parts, sparse::lanes_for(2 * pairs * helpers * rows * parts, rows * parts),
                         MultiplyRow<T>{p, parts, helpers});
  });
}

}  // namespace smalti::detail::portable
