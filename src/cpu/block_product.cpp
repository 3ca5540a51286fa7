// Block-sparse products on the CPU. A task is one row of c within a band of columns, whose part of b stays in
// the cache while the rows pass. Its products are sorted by their block of c, and go to the register tiles as
// a stack does. Tiny blocks are multiplied on the spot.
#include <atomic>
#include <numeric>

#include "backend/dispatch.hpp"
#include "cpu/feed.hpp"

namespace smalti::detail::cpu {
namespace {

template <class T>
class RowMultiplier {
 public:
  RowMultiplier(const BlockProduct& p, const BlockWork& work)
      : p_(p),
        tiny_(work.terms < tiny_terms * work.products),
        side_(common_side(p)),
        feed_({factor_value<T>(p.alpha, 0), p.a.conjugate, p.b.conjugate, p.b.row_major},
              steps_for(p.type, (p.a.elements / p.a.count) + (p.b.elements / p.b.count))) {}

  void run(Index row, Index first_col, Index last_col) {
    const Blocks& c = p_.c;
    first_ = first_block_from(c, c.begin(row), c.end(row), first_col);
    count_ = first_block_from(c, first_, c.end(row), last_col) - first_;
    if (count_ == 0) return;
    if (p_.fresh) std::fill(c.data<T>(first_), c.data<T>(first_ + count_), T{});
    for (Index slot = 0; slot < count_; ++slot)
      slots_[c.columns[first_ + slot] % table_size] = static_cast<unsigned>(slot);
    fetch_rows_of_b(row);
    switch (side_) {
      case 2: return multiply_at_once<2>(row);
      case 3: return multiply_at_once<3>(row);
      default: return tiny_ ? multiply_at_once<0>(row) : sort_and_multiply(row);
    }
  }

  void finish() { feed_.finish(); }

 private:
  /// The multiply-adds of a product below which the tiles cost more than they gain.
  static constexpr double tiny_terms = 40;

  static constexpr unsigned table_size = 8192;

  /// Of all blocks, if they are real, square and column-major, and otherwise 0.
  static Index common_side(const BlockProduct& p) {
    const Index side = p.a.even_height;
    const bool square = p.a.even_width == side && p.b.even_width == side;
    return square && !is_complex<T> && !p.a.row_major && !p.b.row_major ? side : 0;
  }

  struct Pair {
    Term<T> term;
    unsigned slot;
    int k;
  };

  /// Calls `visit(block of b, slot)` for each product of a block of a.
  template <class Visit>
  void for_each_product(Index left, const Visit& visit) const {
    const Blocks& b = p_.b;
    const unsigned* targets = p_.c.columns + first_;
    const Index inner = p_.a.columns[left];
    const Index end = b.end(inner);
    Index right = b.begin(inner);
    if (right < end && b.columns[right] < targets[0]) right = first_block_from(b, right, end, targets[0]);
    for (; right < end && b.columns[right] <= targets[count_ - 1]; ++right) {
      const unsigned col = b.columns[right];
      Index slot = slots_[col % table_size];
      if (slot >= count_ || targets[slot] != col)
        slot = find_block(p_.c, first_, first_ + count_, col) - first_;
      if (slot >= 0 && p_.filter.admits(left, right)) visit(right, static_cast<unsigned>(slot));
    }
  }

  /// The rows of b lie anywhere, so the next task's are fetched while this one runs: the offsets two rows of
  /// a ahead, and what they lead to one row ahead.
  void fetch_rows_of_b(Index row) const {
    const Blocks& a = p_.a;
    const Blocks& b = p_.b;
    if (row + 2 >= a.last_row) return;
    for (Index p = a.begin(row + 2); p < a.end(row + 2); ++p) __builtin_prefetch(b.offsets + a.columns[p]);
    for (Index p = a.begin(row + 1); p < a.end(row + 1); ++p) {
      const Index first = b.begin(a.columns[p]);
      for (const Index at : {first, (first + b.end(a.columns[p])) / 2}) {
        __builtin_prefetch(b.columns + at);
        __builtin_prefetch(b.starts + at);
        if (b.elements == b.count && !b.row_major) __builtin_prefetch(static_cast<T*>(b.values) + at);
      }
    }
  }

  /// Unless it is 0, `Side` is the common side, and the compiler then unrolls a product.
  template <Index Side>
  void multiply_at_once(Index row) {
    const T alpha = factor_value<T>(p_.alpha, 0);
    for (Index left = p_.a.begin(row); left < p_.a.end(row); ++left) {
      const MatrixView<T> given = p_.a.block<T>(left);
      for_each_product(left, [&](Index right, unsigned slot) {
        const MatrixView<T> a = Side != 0 ? col_major(given.data(), Side, Side) : given;
        const MatrixView<T> b = Side != 0 ? col_major(p_.b.data<T>(right), Side, Side)
                                          : p_.b.block<T>(right, a.cols(), p_.b.width(p_.b.columns[right]));
        add_product(alpha, a, b, p_.c.data<T>(first_ + slot));
      });
    }
  }

  [[gnu::always_inline]] void add_product(T alpha, const MatrixView<T>& a, const MatrixView<T>& b,
                                          T* __restrict c) const {
    const auto term = [&](Index i, Index j, Index l) {
      return conjugate_if(p_.a.conjugate, a(i, l)) * conjugate_if(p_.b.conjugate, b(l, j));
    };
    if (a.rows() * a.cols() * b.cols() == 1) {
      *c = multiply_add(alpha, term(0, 0, 0), *c);
      return;
    }
    for (Index j = 0; j < b.cols(); ++j) {
      for (Index i = 0; i < a.rows(); ++i, ++c) {
        T sum = term(i, j, 0);
        for (Index l = 1; l < a.cols(); ++l) sum += term(i, j, l);
        *c = multiply_add(alpha, sum, *c);
      }
    }
  }

  /// The tiles need the columns of a to be contiguous, so a transposed row is copied.
  void prepare(Index row) {
    const Blocks& a = p_.a;
    row_.clear();
    if (a.row_major) feed_.finish();
    Index elements = 0;
    for (Index left = a.begin(row); left < a.end(row); ++left) {
      row_.push_back(
          {left, static_cast<int>(a.width(a.columns[left])), a.row_major ? nullptr : a.data<T>(left)});
      elements += a.height(row) * row_.back().k;
    }
    // The tiles add up neighbouring products only if these have one shape.
    if (!std::ranges::is_sorted(row_, {}, &Left::k)) std::ranges::stable_sort(row_, {}, &Left::k);
    if (a.row_major) copies_.resize(elements);
    copied_ = 0;
  }

  const T* copy_of(Index left) {
    const MatrixView<T> block = p_.a.block<T>(left);
    const T* copy = copies_.data() + copied_;
    for (Index j = 0; j < block.cols(); ++j) {
      for (Index i = 0; i < block.rows(); ++i) copies_[copied_++] = block(i, j);
    }
    return copy;
  }

  void sort_and_multiply(Index row) {
    prepare(row);
    pairs_.clear();
    ends_.assign(count_, 0);
    for (Left& left : row_) {
      for_each_product(left.block, [&](Index right, unsigned slot) {
        if (left.data == nullptr) left.data = copy_of(left.block);
        pairs_.push_back({{left.data, p_.b.data<T>(right)}, slot, left.k});
        ++ends_[slot];
      });
    }
    std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), Index{0});
    sorted_.resize(pairs_.size());
    for (const Pair& pair : pairs_) sorted_[ends_[pair.slot]++] = pair;
    const Blocks& c = p_.c;
    const auto m = static_cast<int>(c.height(row));
    for (const Pair& pair : sorted_) {
      const Index target = first_ + pair.slot;
      feed_.push(pair.term, {c.data<T>(target), m, static_cast<int>(c.width(c.columns[target])), pair.k});
    }
  }

  struct Left {
    Index block;
    int k;
    const T* data;
  };

  const BlockProduct p_;
  const bool tiny_;
  const Index side_;
  std::vector<unsigned> slots_ = std::vector<unsigned>(table_size);  // a guess at the slot of each column
  Index first_ = 0, count_ = 0;                                      // the task's blocks of c
  std::vector<Left> row_;
  std::vector<T> copies_;
  Index copied_ = 0;
  std::vector<Pair> pairs_, sorted_;
  std::vector<Index> ends_;
  Feed<T> feed_;
};

template <class T>
void multiply_as(Threads& threads, const BlockProduct& p, const BlockWork& work) {
  const Index cols = work.cols;
  constexpr Index band_bytes = 4 << 20;
  constexpr Index least_products = 6;  // of a block of a in a band, which repay reading it again
  const int count = threads.worth(20 * work.products + work.terms / 8);
  const Index rows = p.c.last_row - p.c.first_row;
  const Index for_cache = smaller(divide_up(p.b.elements * Index{sizeof(T)}, band_bytes),
                                  p.b.count / p.b.last_row / least_products);
  const Index band = divide_up(cols, larger(for_cache, divide_up(Index{4} * count, rows)));
  const Index tasks = divide_up(cols, band) * rows;
  const Index step = larger<Index>(1, smaller<Index>(64, tasks / (64 * count)));
  std::atomic<Index> ticket{0};
  std::atomic<bool> exhausted{false};
  threads.run(count, [&](Share /*any*/) {
    try {
      RowMultiplier<T> multiplier(p, work);
      for (Index first = 0; (first = ticket.fetch_add(step)) < tasks;) {
        for (Index task = first; task < smaller(first + step, tasks); ++task)
          multiplier.run(p.c.first_row + task % rows, task / rows * band,
                         smaller(cols, (task / rows + 1) * band));
      }
      multiplier.finish();
    } catch (const std::bad_alloc&) {
      exhausted = true;
    }
  });
  if (exhausted) throw OutOfMemory("multiply: cannot allocate the list of one row's products");
}

}  // namespace

void multiply_blocks(Threads& threads, const BlockProduct& p, const BlockWork& work) {
  if (multiply_scalars(threads, p, work)) return;
  with_blas_type(p.type, [&]<class T>(T) { multiply_as<T>(threads, p, work); });
}

}  // namespace smalti::detail::cpu
