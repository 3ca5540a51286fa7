// Batched GEMM on the CPU: deals items, or blocks of large ones, to the threads, and feeds the register
// tiles. Operands that the tiles cannot use where they lie (half, or rows that are not contiguous) go
// through a thread's scratch memory.
#include <algorithm>

#include "backend/dispatch.hpp"
#include "cpu/gemm_tiles.hpp"
#include "cpu/operations.hpp"

namespace smalti::detail::cpu {
namespace {

// A block's operands stay in the L2 cache, and a strip of a in L1. Larger blocks would repack less often.
constexpr Index block_rows = 128;
constexpr Index block_cols = 256;
constexpr Index block_depth = 256;

// Items are handed to the tiles in groups that fit the L1 cache, since each size of tile passes over them.
constexpr Index group_bytes = 28 << 10;

/// Part of one item of an operand.
template <class T>
struct Piece {
  T* data;
  Index rows, cols, row_stride, col_stride;

  Piece(const Dense& a, Index item)
      : data(item_data<T>(a, item)),
        rows(a.rows),
        cols(a.cols),
        row_stride(a.row_stride),
        col_stride(a.col_stride) {}
  T& operator()(Index i, Index j) const { return data[i * row_stride + j * col_stride]; }

  Piece block(Index i, Index j, Index most_rows, Index most_cols) const {
    Piece part = *this;
    part.data = &(*this)(i, j);
    part.rows = std::min(most_rows, rows - i);
    part.cols = std::min(most_cols, cols - j);
    return part;
  }
};

template <class T>
SumOf<T>* pack(const Piece<T>& from, SumOf<T>* to) {
  for (Index j = 0; j < from.cols; ++j) {
    for (Index i = 0; i < from.rows; ++i) to[i + j * from.rows] = SumOf<T>(from(i, j));
  }
  return to;
}

template <class T>
class Product {
  using S = SumOf<T>;
  static constexpr bool converts = !std::is_same_v<S, T>;

 public:
  explicit Product(const GemmProblem& p)
      : p_(p),
        m_(std::min(p.c.rows, block_rows)),
        n_(std::min(p.c.cols, block_cols)),
        k_(std::min(p.a.cols, block_depth)),
        row_blocks_(divide_up(p.c.rows, block_rows)),
        blocks_(row_blocks_ * divide_up(p.c.cols, block_cols)),
        pack_a_(converts || p.a.row_stride != 1),
        pack_c_(converts || p.c.row_stride != 1) {}

  void run(Threads& threads) const {
    const Index tasks = p_.c.count * blocks_;
    const double per_task =
        20 + static_cast<double>(m_ * n_ * sizeof(S)) * static_cast<double>(p_.a.cols + 2) / 96;
    const int count =
        static_cast<int>(std::min<Index>(tasks, threads.worth(per_task * static_cast<double>(tasks))));
    const bool direct = !pack_a_ && !pack_c_ && blocks_ == 1 && k_ == p_.a.cols && k_ > 0;
    const Index scratch_size = direct ? 0 : round_up(m_ * k_ + k_ * n_ + m_ * n_, 16);
    S* scratch = reinterpret_cast<S*>(threads.scratch(count * scratch_size * sizeof(S)));
    Threads::run(count, [=, *this](Share share) {
      if (direct) return multiply_items(share.begin(tasks), share.end(tasks));
      GemmTiling<S> tiling{};
      for (Index task = share.begin(tasks), end = share.end(tasks); task < end; ++task) {
        multiply_block(task / blocks_, task % blocks_, tiling, scratch + share.rank * scratch_size);
      }
    });
  }

 private:
  GemmLayout layout(Index m, Index n, Index k) const {
    return {m,
            n,
            k,
            pack_a_ ? m : p_.a.col_stride,
            converts ? 1 : p_.b.row_stride,
            converts ? k : p_.b.col_stride,
            pack_c_ ? m : p_.c.col_stride,
            p_.a.conjugate,
            p_.b.conjugate};
  }

  /// c = alpha sums + beta c.
  static void finish(const Piece<T>& c, S alpha, const S* sums, S beta) {
    for (Index j = 0; j < c.cols; ++j) {
      for (Index i = 0; i < c.rows; ++i) {
        c(i, j) =
            T(update(sums != nullptr, alpha, sums != nullptr ? sums[i + j * c.rows] : S{}, beta, &c(i, j)));
      }
    }
  }

  static ItemSource<S> items_of(const Dense& a) {
    if (a.indirect) return {nullptr, 0, static_cast<S* const*>(a.data)};
    return {item_data<S>(a, 0), a.item_stride};
  }

  void multiply_items(Index first, Index last) const {
    const GemmTiling<S> tiling = tile_gemm<S>(layout(m_, n_, k_));
    const Index bytes = (m_ * k_ + k_ * n_ + m_ * n_) * Index{sizeof(S)};
    const bool per_item = p_.alpha.per_item || p_.beta.per_item;
    const Index group = per_item            ? 1
                        : tiling.count == 1 ? last - first
                                            : std::max<Index>(1, group_bytes / bytes);
    GemmItems<S> items{items_of(p_.a), items_of(p_.b), items_of(p_.c), first, first, {}, {}};
    for (; items.first < last; items.first = items.last) {
      items.last = std::min(last, items.first + group);
      items.alpha = factor_value<T>(p_.alpha, items.first);
      items.beta = factor_value<T>(p_.beta, items.first);
      if (!equals(items.alpha, 0)) {
        tiling.run(items);
      } else {
        for (Index i = items.first; i < items.last; ++i)
          finish(Piece<T>(p_.c, i), items.alpha, nullptr, items.beta);
      }
    }
  }

  void multiply_block(Index item, Index block, GemmTiling<S>& tiling, S* scratch) const {
    const Index row = block % row_blocks_ * block_rows;
    const Index col = block / row_blocks_ * block_cols;
    const Piece<T> c = Piece<T>(p_.c, item).block(row, col, m_, n_);
    const S alpha = factor_value<T>(p_.alpha, item);
    const S beta = factor_value<T>(p_.beta, item);
    if (equals(alpha, 0)) return finish(c, alpha, nullptr, beta);

    S* const packed_a = scratch;
    S* const packed_b = packed_a + m_ * k_;
    S* const sums = packed_b + k_ * n_;
    for (Index depth = 0; depth < p_.a.cols; depth += k_) {
      const Piece<T> a = Piece<T>(p_.a, item).block(row, depth, m_, k_);
      const Piece<T> b = Piece<T>(p_.b, item).block(depth, col, k_, n_);
      if (tiling.layout.m != c.rows || tiling.layout.n != c.cols || tiling.layout.k != a.cols) {
        tiling = tile_gemm<S>(layout(c.rows, c.cols, a.cols));
      }
      const S keeps = depth > 0 ? number<S>(1) : pack_c_ ? S{} : beta;
      tiling.run({{pack_a_ ? pack(a, packed_a) : reinterpret_cast<S*>(a.data)},
                  {converts ? pack(b, packed_b) : reinterpret_cast<S*>(b.data)},
                  {pack_c_ ? sums : reinterpret_cast<S*>(c.data)},
                  0,
                  1,
                  pack_c_ ? number<S>(1) : alpha,
                  keeps});
    }
    if (pack_c_) finish(c, alpha, sums, beta);
  }

  GemmProblem p_;
  Index m_, n_, k_;  // of the largest block
  Index row_blocks_;
  Index blocks_;  // of one item
  bool pack_a_;
  bool pack_c_;
};

}  // namespace

void gemm(Threads& threads, const GemmProblem& problem) {
  with_any_type(problem.type, [&]<class T>(T) { Product<T>(problem).run(threads); });
}

}  // namespace smalti::detail::cpu
