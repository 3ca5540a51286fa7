// Stacks on the CPU. Each block of c belongs to one thread, which takes its entries in the stack's order, so
// no stack needs a sort. Small blocks are bound by the latency of memory, and large ones by arithmetic.
#include <atomic>

#include "backend/dispatch.hpp"
#include "cpu/feed.hpp"
#include "cpu/stack_tuning.hpp"

namespace smalti::detail::cpu {
namespace {

/// Whether the blocks of c ascend, which shows that they are grouped.
bool ascends(int threads, const Stack& stack) {
  bool all = true;
#pragma omp parallel for num_threads(threads) reduction(&& : all)
  for (Index i = 1; i < stack.count; ++i)
    all = all && product_at(stack, i - 1).key() <= product_at(stack, i).key();
  return all;
}

/// The first entry from `i` on that begins a run.
Index run_start(const Stack& stack, Index i) {
  while (i > 0 && i < stack.count && product_at(stack, i).shares_block(product_at(stack, i - 1))) ++i;
  return std::min(i, stack.count);
}

int owner_of(Index c, int threads) {
  const std::uint64_t spread = static_cast<std::uint64_t>(c) * 0x9E3779B97F4A7C15ULL >> 32U;
  return static_cast<int>(spread * threads >> 32U);
}

template <class T>
void multiply_as(const Threads& threads, const StackProblem& p) {
  if (equals(factor_value<T>(p.alpha, 0), 0)) return;
  const Stack stack = p.stack;
  const auto elements = static_cast<double>(stack.shape.m * stack.shape.n);
  const double cycles = 20 + elements * static_cast<double>(sizeof(T) * stack.shape.k) / 96;
  const int count = threads.worth(cycles * static_cast<double>(stack.count));
  const bool grouped = count == 1 || stack.order == StackOrder::grouped || ascends(count, stack);
  std::atomic<Index> ticket{0};
  threads.run(count, [&, stack](Share share) {
    Feed<T> feed({factor_value<T>(p.alpha, 0), p.a.conjugate, p.b.conjugate, stack.transpose_b},
                 stack_steps(p));
    const auto push = [&feed, p](const StackProduct& e) {
      if (!is_valid(p, e)) return std::atomic_ref(*p.stray).store(1, std::memory_order_relaxed);
      if (e.empty()) return;
      feed.push({item_data<T>(p.a, 0) + e.a, item_data<T>(p.b, 0) + e.b},
                {item_data<T>(p.c, 0) + e.c, static_cast<int>(e.m), static_cast<int>(e.n), e.k});
    };
    if (grouped) {
      const Index part = share.size == 1 ? stack.count : divide_up(stack.count, 16 * share.size);
      for (Index first = 0; (first = ticket.fetch_add(part)) < stack.count;) {
        const Index begin = run_start(stack, first);
        const Index end = begin >= first + part ? begin : run_start(stack, first + part);
        for (Index i = begin; i < end; ++i) push(product_at(stack, i));
      }
    } else {
      for (Index i = 0; i < stack.count; ++i) {
        if (const StackProduct e = product_at(stack, i); owner_of(e.c, share.size) == share.rank) push(e);
      }
    }
    feed.finish();
  });
}

}  // namespace

void multiply_stack(Threads& threads, const StackProblem& p) {
  with_blas_type(p.type, [&]<class T>(T) { multiply_as<T>(threads, p); });
}

}  // namespace smalti::detail::cpu
