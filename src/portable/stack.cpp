// Stacks on the team layer. The team of a run's first entry takes the whole run, and each of its lanes keeps
// 2 x 2 elements of the block in registers along it.
#include <smalti/parallel.hpp>

#include "backend/dispatch.hpp"
#include "portable/operations.hpp"
#include "sparse/array.hpp"

namespace smalti::detail::portable {
namespace {

template <class T>
struct MultiplyRun {
  StackProblem p;

  /// Rows `i` and columns `j` of the block, over the entries from `first` to `last - 1`.
  SMALTI_FUNCTION void add(Index first, Index last, const Index (&i)[2], const Index (&j)[2],
                           T (&sums)[2][2]) const {
    for (Index at = first; at < last; ++at) {
      const StackProduct e = product_at(p.stack, at);
      const T* a = item_data<T>(p.a, 0) + e.a;
      const Piece<T> b = b_block(item_data<T>(p.b, 0) + e.b, e.n, e.k, p.stack.transpose_b);
      for (Index l = 0; l < e.k; ++l, a += e.m) {
        for (int x = 0; x < 4; ++x) {
          T& sum = sums[x / 2][x % 2];
          sum = multiply_add(conjugate_if(p.a.conjugate, a[i[x % 2]]),
                             conjugate_if(p.b.conjugate, b(l, j[x / 2])), sum);
        }
      }
    }
  }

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
    const Index down = divide_up(head.m, 2);
    const Index across = divide_up(head.n, 2);
    T* c = item_data<T>(p.c, 0) + head.c;
    parallel_for(TeamVectorRange(team, down * across), [&](Index t) {
      const Index col = quotient(t, down);
      const Index row = t - col * down;
      T sums[2][2] = {};
      add(first, last, {row, smaller(row + down, head.m - 1)}, {col, smaller(col + across, head.n - 1)},
          sums);
      for (int x = 0; x < 4; ++x) {
        const Index i = row + x % 2 * down;
        const Index j = col + x / 2 * across;
        if (i < head.m && j < head.n)
          c[i + j * head.m] = multiply_add(alpha, sums[x / 2][x % 2], c[i + j * head.m]);
      }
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
