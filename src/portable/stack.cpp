// Stacks on the team layer. The team of a run's first entry takes the whole run, and each of its lanes keeps
// 2 x 2 elements of the block in registers along it.
#include <smalti/parallel.hpp>

#include "backend/dispatch.hpp"
#include "portable/operations.hpp"
#include "portable/quad.hpp"
#include "sparse/array.hpp"

namespace smalti::detail::portable {
namespace {

template <class T>
struct MultiplyRun {
  StackProblem p;

  SMALTI_FUNCTION void operator()(const Team& team) const {
    const Index first = team.league_rank();
    const StackProduct head = product_at(p.stack, first);
    const T alpha = factor_value<T>(p.alpha, 0);
    if (equals(alpha, 0) || (first > 0 && head.shares_block(product_at(p.stack, first - 1)))) return;
    Index last = first;
    bool adds = false;
    for (; last < p.stack.count && head.shares_block(product_at(p.stack, last)); ++last) {
      adds = adds || !product_at(p.stack, last).empty();
      if (is_valid(p, product_at(p.stack, last))) continue;
      *p.stray = 1;
      return;
    }
    if (!adds) return;
    parallel_for(TeamVectorRange(team, quads_in(head.m, head.n)), [&](Index number) {
      Quad<T> quad(number, head.m, head.n);
      for (Index at = first; at < last; ++at) {
        const StackProduct e = product_at(p.stack, at);
        quad.add(Piece<T>{item_data<T>(p.a, 0) + e.a, e.m, e.k, 1, e.m}, p.a.conjugate,
                 b_block(item_data<T>(p.b, 0) + e.b, e.n, e.k, p.stack.transpose_b), p.b.conjugate);
      }
      quad.add_to(item_data<T>(p.c, 0) + head.c, alpha);
    });
  }
};

template <class Integer>
struct Gather {
  Stack stack;
  const Index* order;
  Integer* to;
  SMALTI_FUNCTION void operator()(Index field, Index i) const {
    to[i * integers_per_entry(stack) + field] =
        static_cast<Integer>(integer_at(stack.entries, order[i] * stack.stride + field));
  }
};

}  // namespace

void multiply_stack(const Queue& q, const StackProblem& p) {
  with_blas_type(p.type, [&]<class T>(T) {
    parallel_for(q, "smalti::multiply_stack", TeamPolicy<>(p.stack.count, auto_size, 32), MultiplyRun<T>{p});
  });
}

Index bytes_to_sort(const Stack& stack) {
  return stack.count * (4 * Index{sizeof(Index)} + integers_per_entry(stack) * stack.entries.element_bytes());
}

Stack sort_stack(const Queue& q, const Stack& stack, Index c_size, void* memory) {
  const Index count = stack.count;
  auto* words = static_cast<Index*>(memory);
  const int bits = sparse::bits_for(stack.entries.wide ? c_size : smaller(c_size, Index{1} << 32)) + 1;
  SortJob job{count,
              bits,
              reinterpret_cast<Key*>(words),
              reinterpret_cast<Key*>(words + count),
              words + 2 * count,
              words + 3 * count};
  parallel_for(
      q, "smalti::stack_keys", count, SMALTI_LAMBDA(Index i) {
        job.keys[i] = product_at(stack, i).key() & (~Key{0} >> (64 - bits));
        job.numbers[i] = i;
      });
  q.backend()->sort(job);

  Stack sorted = stack;
  sorted.entries.data = words + 4 * count;
  sorted.stride = integers_per_entry(stack);
  sorted.on_host = false;
  sorted.order = StackOrder::grouped;
  const auto gather = [&]<class Integer>(Integer* to) {
    parallel_for(q, "smalti::gather_stack", MDRangePolicy<2, Fastest::first>({0, 0}, {sorted.stride, count}),
                 Gather<Integer>{stack, job.numbers, to});
  };
  stack.entries.wide ? gather(words + 4 * count) : gather(reinterpret_cast<unsigned*>(words + 4 * count));
  return sorted;
}

}  // namespace smalti::detail::portable
