// GEMM on the CPU: deals items, or blocks of large ones, to the threads, and feeds the register tiles.
// Operands that the tiles cannot use where they lie (half, or rows that are not contiguous) go through a
// thread's scratch memory.
#include <algorithm>
#include <atomic>

#include "backend/dispatch.hpp"
#include "cpu/gemm_tiles.hpp"
#include "cpu/operations.hpp"
#include "cpu/packing.hpp"

namespace smalti::detail::cpu {
namespace {

// A block's operands stay in the L2 cache, and a strip of a in L1. Larger blocks would repack less often.
constexpr Index block_rows = 128;
constexpr Index block_cols = 256;
constexpr Index block_depth = 256;

// Items are handed to the tiles in groups that fit the L1 cache, since each size of tile passes over them.
constexpr Index group_bytes = 28 << 10;

/// Rough cycles for a product, to decide how many threads it is worth.
double cycles_for(const GemmProblem& p) {
  const double elements = static_cast<double>(p.c.rows) * static_cast<double>(p.c.cols);
  const double per_item = 20 + elements * static_cast<double>(size_of(p.type) * (p.a.cols + 2)) / 96;
  return per_item * static_cast<double>(p.c.count);
}

/// c = beta z.
template <class T>
void scale(const Piece<T>& z, SumOf<T> beta, const Piece<T>& c) {
  for (Index j = 0; j < c.cols; ++j) {
    const T* from = &z(0, j);
    T* to = &c(0, j);
    for (Index i = 0; i < c.rows; ++i)
      to[i * c.row_stride] = T(update(false, {}, {}, beta, from + i * z.row_stride));
  }
}

/// Whether a call's operands outgrow the caches.
bool comes_from_memory(const GemmProblem& p) {
  const auto elements = static_cast<double>(p.c.rows * p.c.cols + (p.c.rows + p.c.cols) * p.a.cols);
  return elements * static_cast<double>(p.c.count) * static_cast<double>(size_of(p.type)) > 16e6;
}

/// The tiles walk across their operands, which the processor cannot foresee. To fetch a block along its
/// memory first costs a pass, and saves a wait for each cache line. Prefetch instructions gain half as much
/// as loads.
template <class T>
void fetch(Piece<T> block) {
  if (block.row_stride != 1) block = block.transposed();
  for (Index j = 0; j < block.cols && block.row_stride == 1; ++j) {
    for (Index i = 0; i < block.rows; i += 64 / sizeof(T))
      static_cast<void>(*reinterpret_cast<const volatile char*>(&block(i, j)));
  }
}

/// A complex tile reads two or three columns of b along k. Where that is across its memory, and b outgrows
/// the L1 cache, a copy repays itself over enough rows.
bool repays_packed_b(const GemmProblem& p) {
  const Index size = size_of(p.type);
  return is_complex_type(p.type) && p.b.row_stride != 1 && p.a.cols >= 32 && p.c.rows * size >= 512 &&
         p.a.cols * p.c.cols * size > 64 << 10;
}

/// Whether every item can go to the tiles as it lies, and whole.
bool is_direct(const GemmProblem& p) {
  return p.type != ScalarType::f16 && !is_mixed(p) && p.a.row_stride == 1 && p.c.row_stride == 1 &&
         is_in_place(p) && p.a.cols > 0 && p.a.cols <= block_depth &&
         (p.c.cols <= block_cols || (p.c.rows <= 16 && p.c.count >= 3)) &&
         p.c.rows * p.a.cols <= block_rows * block_depth && (p.c.rows <= block_rows || p.c.count >= 3) &&
         !repays_packed_b(p);
}

template <class T>
ItemSource<T> items_of(const Dense& a) {
  if (a.indirect) return {nullptr, 0, static_cast<T* const*>(a.data)};
  return {item_data<T>(a, 0), a.item_stride};
}

template <class T>
void multiply_items(const GemmProblem& p, Index first, Index last) {
  const Index m = p.c.rows;
  const Index n = p.c.cols;
  const Index k = p.a.cols;
  const GemmTiling<T> tiling = tile_gemm<T>({m, n, k, p.a.col_stride, p.b.row_stride, p.b.col_stride,
                                             p.c.col_stride, p.a.conjugate, p.b.conjugate});
  const bool per_item = p.alpha.per_item || p.beta.per_item || p.mask.bytes != 0;
  const Index bytes = (m * k + k * n + m * n) * Index{sizeof(T)};
  const bool fetches_b = 2 * bytes > group_bytes && p.b.row_stride != 1 && comes_from_memory(p);
  const bool fetches_a = bytes > 4 * group_bytes && k > longest_short_sum && comes_from_memory(p);
  const Index group = per_item || fetches_b || fetches_a ? 1
                      : tiling.count == 1                ? last - first
                                                         : std::max<Index>(1, group_bytes / bytes);
  GemmItems<T> items{items_of<T>(p.a), items_of<T>(p.b), items_of<T>(p.c), first, first, {}, {}};
  for (; items.first < last; items.first = items.last) {
    items.last = std::min(last, items.first + group);
    if (!admits(p.mask, items.first)) continue;
    items.alpha = factor_value<T>(p.alpha, items.first);
    items.beta = factor_value<T>(p.beta, items.first);
    if (!equals(items.alpha, 0)) {
      if (fetches_b) fetch(piece_of<T>(p.b, items.first));
      if (fetches_a) fetch(piece_of<T>(p.a, items.first));
      tiling.run(items);
    } else {
      for (Index i = items.first; i < items.last; ++i)
        scale(piece_of<T>(p.c, i), items.beta, piece_of<T>(p.c, i));
    }
  }
}

/// One thread's means to multiply blocks of any layout.
template <class T>
class Blocks {
  using S = SumOf<T>;
  static constexpr bool converts = !std::is_same_v<S, T>;

 public:
  /// Of the largest block.
  struct Sizes {
    Index m, n, k;
    Index scratch() const { return round_up((m + n) * k + m * n, 16); }
  };

  Blocks(const GemmProblem& p, Sizes sizes, S* scratch) : p_(p), sizes_(sizes), scratch_(scratch) {}

  void multiply(const Tile& tile) {
    if (!admits(p_.mask, tile.item)) return;
    const Piece<T> z = piece_of<T>(p_.z, tile.item).block(tile.row, tile.col, sizes_.m, sizes_.n);
    const Piece<T> c = piece_of<T>(p_.c, tile.item).block(tile.row, tile.col, sizes_.m, sizes_.n);
    const S alpha = factor_value<T>(p_.alpha, tile.item);
    const S beta = factor_value<T>(p_.beta, tile.item);
    const Piece<T> a = piece_of<T>(p_.a, tile.item);
    if (equals(alpha, 0) || a.cols == 0) return scale(z, beta, c);
    multiply(alpha, a.block(tile.row, 0, c.rows, a.cols),
             piece_of<T>(p_.b, tile.item).block(0, tile.col, a.cols, c.cols), beta, z, c);
  }

 private:
  void multiply(S alpha, const Piece<T>& whole_a, const Piece<T>& whole_b, S beta, const Piece<T>& z,
                const Piece<T>& c) {
    S* const packed_a = scratch_;
    S* const packed_b = packed_a + sizes_.m * sizes_.k;
    S* const packed_c = packed_b + sizes_.k * sizes_.n;
    // Columns far apart would evict each other from the caches, which repays a copy once they are reused.
    const bool pack_a = converts || whole_a.row_stride != 1 ||
                        (magnitude(whole_a.col_stride) > 2 * block_rows && c.cols >= 32);
    const bool pack_c = converts || c.row_stride != 1;
    if (!equals(beta, 0) && pack_c) pack(z, packed_c);
    if (!equals(beta, 0) && !pack_c && z.data != c.data) scale(z, number<S>(1), c);

    for (Index depth = 0; depth < whole_a.cols; depth += sizes_.k, beta = number<S>(1)) {
      const Piece<T> a = whole_a.block(0, depth, c.rows, sizes_.k);
      const Piece<T> b = whole_b.block(depth, 0, sizes_.k, c.cols);
      const GemmLayout layout{c.rows,
                              c.cols,
                              a.cols,
                              pack_a ? c.rows : a.col_stride,
                              pack_b_ ? 1 : b.row_stride,
                              pack_b_ ? a.cols : b.col_stride,
                              pack_c ? c.rows : c.col_stride,
                              p_.a.conjugate,
                              p_.b.conjugate};
      if (fetches_b_ && b.row_stride != 1) fetch(b);
      if (tiling_.layout != layout) tiling_ = tile_gemm<S>(layout);
      tiling_.run({{pack_a ? pack(a, packed_a) : reinterpret_cast<S*>(a.data)},
                   {pack_b_ ? pack(b, packed_b) : reinterpret_cast<S*>(b.data)},
                   {pack_c ? packed_c : reinterpret_cast<S*>(c.data)},
                   0,
                   1,
                   alpha,
                   beta});
    }
    if (pack_c) unpack(packed_c, c);
  }

  const GemmProblem& p_;
  Sizes sizes_;
  S* scratch_;
  bool pack_b_ = converts || repays_packed_b(p_);
  bool fetches_b_ = !pack_b_ && comes_from_memory(p_);
  GemmTiling<S> tiling_{};
};

template <class T>
void multiply_blocks(Threads& threads, const GemmProblem& p) {
  const bool mixed = is_mixed(p);
  const Index k = std::min(p.a.cols, block_depth);
  const Index n = std::min(p.c.cols, mixed ? p.tiles.side : block_cols);
  const Index m = std::min(p.c.rows, mixed ? p.tiles.side : n == 1 && k <= 2 ? 32 * block_rows : block_rows);
  const typename Blocks<T>::Sizes sizes{m, n, k};
  const Index down = divide_up(p.c.rows, m);
  const Index per_item = down * divide_up(p.c.cols, n);
  const Index tasks = mixed ? p.tiles.count : p.c.count * per_item;
  const auto count = static_cast<int>(std::min<Index>(tasks, threads.worth(cycles_for(p))));
  auto* scratch = reinterpret_cast<SumOf<T>*>(threads.scratch(count * sizes.scratch() * sizeof(SumOf<T>)));
  std::atomic<Index> ticket{0};
  threads.run(count, [=, &ticket](Share share) {
    Blocks<T> blocks(p, sizes, scratch + share.rank * sizes.scratch());
    if (mixed) {  // uneven, so dealt on demand
      const Index batch = std::clamp<Index>(tasks / share.size / 16, 1, 64);
      for (Index first = 0; (first = ticket.fetch_add(batch)) < tasks;) {
        for (Index t = first; t < std::min(tasks, first + batch); ++t)
          blocks.multiply(tile_of(p.tiles, p.c, t));
      }
      return;
    }
    for (Index t = share.begin(tasks), end = share.end(tasks); t < end; ++t) {
      blocks.multiply(per_item == 1 ? Tile{t, 0, 0}
                                    : Tile{t / per_item, t % down * m, t % per_item / down * n});
    }
  });
}

void multiply_by_tiles(Threads& threads, const GemmProblem& p) {
  if (!is_direct(p)) return with_any_type(p.type, [&]<class T>(T) { multiply_blocks<T>(threads, p); });
  const auto count = static_cast<int>(std::min<Index>(p.c.count, threads.worth(cycles_for(p))));
  with_blas_type(p.type, [&]<class T>(T) {
    if (count == 1) return multiply_items<T>(p, 0, p.c.count);
    threads.run(count,
                [p](Share share) { multiply_items<T>(p, share.begin(p.c.count), share.end(p.c.count)); });
  });
}

GemmProblem turned(GemmProblem p) {
  turn(p);
  for (Dense* operand : {&p.a, &p.b, &p.z, &p.c}) {
    if (operand->rows == 1) operand->row_stride = 1;
  }
  return p;
}

/// A column of short sums whose operands the tiles cannot take as they lie. As a row, they take any strides.
bool is_better_as_row(const GemmProblem& p) {
  const bool awkward = p.a.row_stride != 1 || p.c.row_stride != 1;
  const bool brief = p.a.cols * size_of(p.type) <= 32 || (p.c.rows <= 8 && p.a.cols <= 32);
  return p.c.cols == 1 && p.a.cols > 0 && awkward && brief && p.type != ScalarType::f16 && !is_mixed(p);
}

/// Columns of c that fill half of a vector at most, and more of them than rows.
bool is_flat(const GemmProblem& p) {
  return p.c.rows * size_of(p.type) <= 16 && p.c.cols >= 2 * p.c.rows && p.a.cols >= 24 &&
         p.type != ScalarType::f16 && !is_mixed(p);
}

}  // namespace

void gemm(Threads& threads, const GemmProblem& p) {
  if (is_better_as_row(p)) return multiply_by_tiles(threads, turned(p));
  if (is_flat(p)) {  // the vectors then go along the rows of b, or along k
    const GemmProblem tall = turned(p);
    if (tall.a.row_stride == 1 && tall.c.rows * size_of(p.type) >= 32)
      return multiply_by_tiles(threads, tall);
    if (suits_dot_products(tall) && gemv(threads, tall)) return;
  }
  if (update_columns(threads, p) || gemv(threads, p) || system_gemm(threads, p)) return;
  multiply_by_tiles(threads, p);
}

}  // namespace smalti::detail::cpu
