// Stacks on the CPU. The register tiles of GEMM add up several products before they turn to c, and meanwhile
// fetch the operands of later ones. Each block of c belongs to one thread, which takes its entries in the
// stack's order, so no stack needs a sort. Small blocks are bound by the latency of those fetches, and large
// ones by arithmetic.
#include <atomic>

#include "backend/dispatch.hpp"
#include "cpu/gemm_tiles.hpp"
#include "cpu/stack_tuning.hpp"

namespace smalti::detail::cpu {
namespace {

/// One thread's entries, on their way to the tiles.
template <class T>
class Feed {
 public:
  explicit Feed(const StackProblem& p) : p_(p), steps_(stack_steps(p)) {}

  void push(const StackProduct& e) {
    if (!is_valid(p_, e)) return std::atomic_ref(*p_.stray).store(1, std::memory_order_relaxed);
    if (e.empty()) return;
    if (count_ == window) multiply(window - steps_.entries - steps_.ahead);
    terms_[count_] = {item_data<T>(p_.a, 0) + e.a, item_data<T>(p_.b, 0) + e.b};
    targets_[count_++] = {e.c, static_cast<int>(e.m), static_cast<int>(e.n), e.k};
  }

  void finish() {
    if (count_ == 0) return;
    std::fill_n(terms_.begin() + count_, steps_.ahead, terms_[count_ - 1]);
    multiply(count_);
  }

 private:
  static constexpr Index window = 256;

  struct Target {
    Index c;
    int m, n;
    Index k;
    bool operator==(const Target&) const = default;
  };
  struct Kernels {
    Target shape{};
    GemmTiling<T> tiling;
    TileSteps<T> steps;
    Index a_fetch, b_fetch;
  };

  /// Takes the groups that begin before `limit`, and moves the rest to the front.
  void multiply(Index limit) {
    Index at = 0;
    for (Index length = 0; at < limit; at += length) {
      const Target& target = targets_[at];
      const Index most = std::min<Index>(steps_.entries, count_ - at);
      for (length = 1; length < most && targets_[at + length] == target;) ++length;
      const Kernels& k = kernels_for(target);
      k.tiling.run(k.steps, {&terms_[at], length, steps_.ahead, k.a_fetch, k.b_fetch},
                   item_data<T>(p_.c, 0) + target.c);
    }
    std::copy(terms_.begin() + at, terms_.begin() + count_, terms_.begin());
    std::copy(targets_.begin() + at, targets_.begin() + count_, targets_.begin());
    count_ -= at;
  }

  const Kernels& kernels_for(Target shape) {
    shape.c = 0;
    Kernels& known = known_[(shape.m * 49U + shape.n * 7U + shape.k) % known_.size()];
    if (known.shape == shape) return known;
    const Piece<T> b = b_block<T>(nullptr, shape.n, shape.k, p_.stack.transpose_b);
    known.shape = shape;
    known.tiling = tile_gemm<T>({shape.m, shape.n, shape.k, shape.m, b.row_stride, b.col_stride, shape.m,
                                 p_.a.conjugate, p_.b.conjugate});
    known.steps = known.tiling.steps_for(factor_value<T>(p_.alpha, 0), number<T>(1));
    Index tiles = 0;
    for (int r = 0; r < known.tiling.count; ++r)
      tiles += known.tiling.regions[r].row_tiles * known.tiling.regions[r].col_tiles;
    known.a_fetch = divide_up(shape.m * Index{sizeof(T)}, tiles);
    known.b_fetch = divide_up(shape.n * Index{sizeof(T)}, tiles);
    return known;
  }

  const StackProblem p_;
  const StackSteps steps_;
  Index count_ = 0;
  std::array<Term<T>, window + StackSteps::most> terms_;
  std::array<Target, window> targets_;
  std::array<Kernels, 61> known_;
};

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
  Threads::run(count, [&, stack](Share share) {
    Feed<T> feed(p);
    if (grouped) {
      const Index part = share.size == 1 ? stack.count : divide_up(stack.count, 16 * share.size);
      for (Index first = 0; (first = ticket.fetch_add(part)) < stack.count;) {
        const Index begin = run_start(stack, first);
        const Index end = begin >= first + part ? begin : run_start(stack, first + part);
        for (Index i = begin; i < end; ++i) feed.push(product_at(stack, i));
      }
    } else {
      for (Index i = 0; i < stack.count; ++i) {
        if (const StackProduct e = product_at(stack, i); owner_of(e.c, share.size) == share.rank)
          feed.push(e);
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
