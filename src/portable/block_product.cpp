// Block-sparse products on the team layer. A thread owns up to 32 neighbouring blocks of c. Each of its lanes
// takes a block of that row of a, and notes which blocks of b lead from there to the thread's own. The lanes
// then share out the elements, and add their products up in registers. Small blocks are bound by memory's
// latency.
#include "backend/dispatch.hpp"
#include "backend/stack.hpp"
#include "portable/operations.hpp"
#include "portable/patch.hpp"
#include "sparse/row_teams.hpp"

namespace smalti::detail::portable {
namespace {

constexpr int team_lanes = 128;

template <class T>
struct MultiplySpan {
  BlockProduct p;
  int span;     ///< The blocks of c that a thread owns.
  int batch;    ///< The blocks of a that it takes at once; at most 32.
  int helpers;  ///< The lanes that share one block of c.
  int slices;   ///< The threads that share each block, where there are too few blocks to fill the device.

  struct Left {
    T* data;
    const Index* b_starts;  ///< Of its row of b.
    Index k;
  };
  struct Target {
    T* data;
    int n;
    unsigned lefts;  ///< A bit for each block of a that has a product for it.
  };
  struct Notes {
    Left* lefts;
    Target* targets;
    unsigned* rights;  ///< For each target and left, the place in the row of b.
  };
  Index scratch_bytes() const {
    return scratch_size<Left>(batch) + scratch_size<Target>(span) + scratch_size<unsigned>(span * batch);
  }

  SMALTI_FUNCTION void operator()(const Team& team) const {
    const Blocks& c = p.c;
    Scratch& scratch = team.thread_scratch();
    const Notes notes{scratch.take<Left>(batch), scratch.take<Target>(span),
                      scratch.take<unsigned>(span * batch)};
    const Index thread = team.league_rank() * team.team_size() + team.team_rank();
    const Index owner = slices == 1 ? thread : quotient(thread, slices);
    const auto first_helper = static_cast<int>(thread - owner * slices) * helpers;
    const Index begin = owner * span;
    for (Index first = begin, last = 0; first < smaller(begin + span, c.count); first = last) {
      const Index row = c.rows[first];
      last = smaller(begin + span, c.end(row));
      const auto count = static_cast<int>(last - first);
      Index left = p.a.begin(row);
      for (bool fresh = p.fresh; fresh || left < p.a.end(row); fresh = false, left += batch) {
        parallel_for(ThreadVectorRange(team, count), [&](int t) {
          notes.targets[t] = {c.data<T>(first + t), static_cast<int>(c.width(c.columns[first + t])), 0};
        });
        parallel_for(ThreadVectorRange(team, static_cast<int>(smaller<Index>(batch, p.a.end(row) - left))),
                     [&](int i) { note(notes, i, left + i, first, last); });
        parallel_for(ThreadVectorRange(team, count * helpers), [&, m = c.height(row)](int t) {
          add(notes, t / helpers, first_helper + t % helpers, m, fresh);
        });
      }
    }
  }

  SMALTI_FUNCTION void note(const Notes& notes, int i, Index left, Index first, Index last) const {
    const Blocks& b = p.b;
    const Index inner = p.a.columns[left];
    const Index start = b.begin(inner);
    const Index end = b.end(inner);
    notes.lefts[i] = {p.a.data<T>(left), b.starts + start, b.height(inner)};
    Index target = first;
    for (Index right = first_block_from(b, start, end, p.c.columns[first]); right < end; ++right) {
      const unsigned col = b.columns[right];
      target = gallop(target, last, [&](Index at) { return p.c.columns[at] < col; });
      if (target == last) return;
      if (p.c.columns[target] != col || !p.filter.admits(left, right)) continue;
      atomic_fetch_or(&notes.targets[target - first].lefts, 1U << i);
      notes.rights[(target - first) * batch + i] = static_cast<unsigned>(right - start);
    }
  }

  SMALTI_FUNCTION void add(const Notes& notes, int t, int helper, Index m, bool fresh) const {
    const Target target = notes.targets[t];
    if (target.lefts == 0 && !fresh) return;
    for (Index number = helper; number < Patch<T, 2>::count_in(m, target.n); number += helpers * slices) {
      Patch<T, 2> patch(number, m, target.n);
      for (unsigned rest = target.lefts; rest != 0; rest &= rest - 1) {
        const int i = lowest_bit(rest);
        const Left a = notes.lefts[i];
        T* b = static_cast<T*>(p.b.values) + a.b_starts[notes.rights[t * batch + i]];
        patch.add({a.data, m, a.k, p.a.row_major ? a.k : 1, p.a.row_major ? 1 : m}, p.a.conjugate,
                  b_block(b, target.n, a.k, p.b.row_major), p.b.conjugate);
      }
      patch.add_to(target.data, target.lefts != 0 ? factor_value<T>(p.alpha, 0) : T{}, !fresh);
    }
  }
};

}  // namespace

void multiply_blocks(const Queue& q, const BlockProduct& p) {
  const bool lone = q.backend()->launcher().prefers_lone_threads();
  const Index busy = Index{q.device().units} * (lone ? 4 : 32);
  const auto span = static_cast<int>(smaller<Index>(32, divide_up(p.c.count, busy)));
  const auto side = static_cast<Index>(std::lround(std::sqrt(p.c.elements / p.c.count)));
  const Index patches = Patch<float, 2>::count_in(side, side);
  const auto helpers = static_cast<int>(lone ? 1 : smaller<Index>(32, span == 1 ? 3 * patches : patches));
  // The largest blocks take longest, and may have some times the mean's patches.
  const auto slices =
      static_cast<int>(lone ? 1 : larger<Index>(1, smaller(busy / p.c.count, divide_up(3 * patches, 32))));
  const int lanes = helpers > 1 || lone ? 32 : larger(8, sparse::lanes_for(2 * p.a.count, p.a.last_row));
  const int threads = lone ? 1 : team_lanes / lanes;
  with_blas_type(p.type, [&]<class T>(T) {
    const MultiplySpan<T> body{p, span, lanes, helpers, slices};
    parallel_for(q, "smalti::multiply_blocks",
                 TeamPolicy<LaunchBounds<team_lanes, 6>>(
                     divide_up(divide_up(p.c.count, span) * slices, threads), threads, lanes)
                     .scratch_per_thread(body.scratch_bytes()),
                 body);
  });
}

}  // namespace smalti::detail::portable
