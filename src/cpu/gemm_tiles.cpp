// A thread holds a tile of c in registers, as vectors along its columns, and adds one outer product of a
// column of a and a row of b for each k. Small items are bound by loads and loop overhead, so one call
// takes many items; larger ones are bound by the multiply-add units.
//
// A column that is no whole number of vectors ends with one that overlaps its neighbour, which needs no
// masks. A complex matrix is a real one of twice the rows, with separate sums for b's two parts.
#include "cpu/gemm_tiles.hpp"

#include <utility>

#include "cpu/operations.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gemm_tiles.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace smalti::detail::cpu::HWY_NAMESPACE {

constexpr int most_vectors = many_registers ? 4 : 3;

/// The widest tile of `vectors` whose sums, with a column of a and one element of b, fit the registers.
/// More than 8 columns would spill their addresses.
template <class S>
constexpr int most_columns(int vectors) {
  return smaller(8, ((many_registers ? 32 : 16) - vectors - 1) / (vectors * parts<S>));
}

// A small tile takes about as long as working out its addresses would, and the processor cannot look far
// enough ahead to hide that. So strides are turned into bytes once, and tiles only ever add them.

/// Hides where a value came from. The compiler would otherwise derive every address of a tile ahead of the
/// loops, and spill them all.
template <class T>
HWY_INLINE T opaque(T value) {
  asm volatile("" : "+r"(value));
  return value;
}

template <class T>
HWY_INLINE T* plus_bytes(T* data, Index bytes) {
  return reinterpret_cast<T*>(reinterpret_cast<std::uintptr_t>(data) + bytes);
}

template <class S, class D, bool Masked, int Vectors, int Columns>
class Tile {
  using R = RealOf<S>;
  using V = hn::Vec<D>;

 public:
  HWY_INLINE Tile(const TileRegion& region, Index b_col_bytes)
      : rows_(region.last_vector, region.masked_rows),
        odd_columns_{b_col_bytes, 3 * b_col_bytes, 5 * b_col_bytes, 7 * b_col_bytes} {}

  HWY_INLINE void run(const TileSteps<S>& steps, const R* a, const S* b, R* c) {
    clear();
    multiply(steps, a, b, [] {});
    join(steps);
    if (steps.keep == Keep::nothing) {
      finish(steps, c, [&](V sum, const R*, int) HWY_ATTR { return times(D(), steps.alpha, sum); });
    } else if (steps.keep == Keep::all) {
      add_to(steps, c);
    } else {
      finish(steps, c, [&](V sum, const R* old, int i) HWY_ATTR {
        return times_plus(D(), steps.alpha, sum, times(D(), steps.beta, rows_.load(old, i)));
      });
    }
  }

  /// The same for a sum of products, whose operands begin so many bytes into the terms'. This is tile number
  /// `tile`.
  HWY_INLINE void run(const TileSteps<S>& steps, const TermRun<S>& run, Index a_bytes, Index b_bytes,
                      Index tile, R* c) {
    clear();
    const Index a_fetch = run.a_fetch;
    const Index b_fetch = run.b_fetch;
    const Term<S>* term = run.terms;
    do {
      const S* next_a = plus_bytes(term[run.ahead].a, tile * steps.k * a_fetch);
      const S* next_b = plus_bytes(term[run.ahead].b, tile * steps.k * b_fetch);
      __builtin_prefetch(next_a);
      __builtin_prefetch(next_b);
      multiply(steps, reals(plus_bytes(term->a, a_bytes)), plus_bytes(term->b, b_bytes), [&] {
        __builtin_prefetch(next_a = plus_bytes(next_a, a_fetch));
        __builtin_prefetch(next_b = plus_bytes(next_b, b_fetch));
      });
    } while (++term != run.terms + run.count);
    join(steps);
    add_to(steps, c);
  }

 private:
  /// Even columns are a scaled index away from an odd one, so four registers address all eight.
  HWY_INLINE const R* column_of(const S* b, int j) const {
    if (j == 0) return reals(b);
    const int scale = j & -j;
    return reals(plus_bytes(b, odd_columns_[j / scale / 2] * scale));
  }

  HWY_INLINE void clear() {
    SMALTI_UNROLL for (auto& column : sums_) { SMALTI_UNROLL for (V& sum : column) sum = hn::Zero(D()); }
  }

  template <class EachStep>
  HWY_INLINE void multiply(const TileSteps<S>& steps, const R* a, const S* b, const EachStep& each_step) {
    Index left = steps.k;
    do {
      SMALTI_UNROLL for (int j = 0; j < Columns / 2; ++j) odd_columns_[j] = opaque(odd_columns_[j]);
      V column[Vectors];
      SMALTI_UNROLL for (int i = 0; i < Vectors; ++i) column[i] = rows_.load(a, i);
      SMALTI_UNROLL for (int j = 0; j < Columns * parts<S>; ++j) {
        const V factor = hn::Set(D(), column_of(b, j / parts<S>)[j % parts<S>]);
        SMALTI_UNROLL for (int i = 0; i < Vectors; ++i) sums_[j][i] =
            hn::MulAdd(column[i], factor, sums_[j][i]);
      }
      a = opaque(plus_bytes(a, steps.a_bytes));
      b = opaque(plus_bytes(b, steps.b_row_bytes));
      each_step();
    } while (--left != 0);
  }

  HWY_INLINE void join(const TileSteps<S>& steps) {
    if constexpr (is_complex<S>) {
      SMALTI_UNROLL for (int j = 0; j < Columns; ++j) {
        SMALTI_UNROLL for (int i = 0; i < Vectors; ++i) {
          sums_[j][i] =
              join_parts(D(), sums_[2 * j][i], sums_[2 * j + 1][i], steps.conjugate_a, steps.conjugate_b);
        }
      }
    }
  }

  HWY_INLINE void add_to(const TileSteps<S>& steps, R* c) {
    finish(steps, c, [&](V sum, const R* old, int i) HWY_ATTR {
      return times_plus(D(), steps.alpha, sum, rows_.load(old, i));
    });
  }

  // All loads come before all stores: vectors overlap, and a load after a masked store would stall.
  template <class Result>
  HWY_INLINE void finish(const TileSteps<S>& steps, R* c, const Result& result) {
    const Index c_bytes = steps.c_bytes;
    const R* old = c;
    SMALTI_UNROLL for (int j = 0; j < Columns; ++j, old = opaque(plus_bytes(old, c_bytes))) {
      SMALTI_UNROLL for (int i = 0; i < Vectors; ++i) sums_[j][i] = result(sums_[j][i], old, i);
    }
    SMALTI_UNROLL for (int j = 0; j < Columns; ++j, c = opaque(plus_bytes(c, c_bytes))) {
      SMALTI_UNROLL for (int i = 0; i < Vectors; ++i) rows_.store(sums_[j][i], c, i);
    }
  }

  Strip<D, Masked, Vectors> rows_;
  Index odd_columns_[4];  // the bytes to columns 1, 3, 5 and 7 of b
  V sums_[Columns * parts<S>][Vectors];
};

template <class S, class D, bool Masked, int Vectors, int Columns>
void multiply_region(const TileSteps<S>& steps, const TileRegion& region, const TileLoops& loops,
                     const RealOf<S>* a, const S* b, RealOf<S>* c) {
  Tile<S, D, Masked, Vectors, Columns> tile(region, steps.b_col_bytes);
  const auto turn = [&](const TileLoop& loop, Index& left) HWY_ATTR {
    a = plus_bytes(a, loop.a_bytes);
    b = plus_bytes(b, loop.b_bytes);
    c = plus_bytes(c, loop.c_bytes);
    if (--left != 0) return true;
    left = loop.count;
    return false;
  };
  std::array left{loops[0].count, loops[1].count, loops[2].count};
  do {
    tile.run(steps, a, b, c);
  } while (turn(loops[0], left[0]) || turn(loops[1], left[1]) || turn(loops[2], left[2]));
}

template <class S, class D, bool Masked, int Vectors, int Columns>
void sum_region(const TileSteps<S>& steps, const TileRegion& region, const TermRun<S>& terms, Index& tiles,
                S* c) {
  Tile<S, D, Masked, Vectors, Columns> tile(region, steps.b_col_bytes);
  for (Index i = 0; i < region.row_tiles; ++i) {
    const Index down = (region.first_row + i * region.height) * Index{sizeof(RealOf<S>)};
    for (Index j = 0, col = region.first_col; j < region.col_tiles; ++j, col += Columns)
      tile.run(steps, terms, down, col * steps.b_col_bytes, tiles++,
               reals(plus_bytes(c, down + col * steps.c_bytes)));
  }
}

/// Covers the rows of `region` with tiles of `Vectors`, whose widths differ by one column at most.
template <class S, class D, bool Masked, int Vectors>
void cover_columns(GemmTiling<S>& tiling, TileRegion region) {
  constexpr int widest = most_columns<S>(Vectors);
  static constexpr auto kernels = []<int... J>(std::integer_sequence<int, J...>) {
    return std::array{std::pair(&multiply_region<S, D, Masked, Vectors, J + 1>,
                                &sum_region<S, D, Masked, Vectors, J + 1>)...};
  }(std::make_integer_sequence<int, widest>());

  const Index n = tiling.layout.n;
  const Index tiles = divide_up(n, widest);
  const Index narrow = tiles == 1 ? n : n / tiles;
  const Index wide_tiles = n - narrow * tiles;
  const auto add = [&](Index first, Index count, Index width) {
    region.first_col = first;
    region.col_tiles = count;
    region.width = width;
    tiling.regions[tiling.count] = region;
    std::tie(tiling.kernels[tiling.count], tiling.sum_kernels[tiling.count]) = kernels[width - 1];
    ++tiling.count;
  };
  if (wide_tiles > 0) add(0, wide_tiles, narrow + 1);
  add(wide_tiles * (narrow + 1), tiles - wide_tiles, narrow);
}

template <class S>
GemmTiling<S> tile_gemm(const GemmLayout& layout) {
  GemmTiling<S> tiling;
  tiling.layout = layout;
  cover_strip<S, most_vectors>(
      layout.m * parts<S>, [&]<class D, bool Masked, int Vectors>(const StripRun& run) {
        cover_columns<S, D, Masked, Vectors>(tiling, {run.first, run.count, Vectors * hn::MaxLanes(D()), 0, 0,
                                                      0, run.last_vector, run.masked_lanes});
      });
  return tiling;
}

using Tilers = std::tuple<GemmTiling<float> (*)(const GemmLayout&), GemmTiling<double> (*)(const GemmLayout&),
                          GemmTiling<Complex<float>> (*)(const GemmLayout&),
                          GemmTiling<Complex<double>> (*)(const GemmLayout&)>;
Tilers tilers() {
  return {tile_gemm<float>, tile_gemm<double>, tile_gemm<Complex<float>>, tile_gemm<Complex<double>>};
}

const char* target_name() { return HWY_TARGET == HWY_AVX3 ? "AVX-512" : hwy::TargetName(HWY_TARGET); }

}  // namespace smalti::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::detail::cpu {

HWY_EXPORT(tilers);
HWY_EXPORT(target_name);

template <class S>
GemmTiling<S> tile_gemm(const GemmLayout& layout) {
  return std::get<GemmTiling<S> (*)(const GemmLayout&)>(HWY_DYNAMIC_DISPATCH(tilers)())(layout);
}
template GemmTiling<float> tile_gemm(const GemmLayout&);
template GemmTiling<double> tile_gemm(const GemmLayout&);
template GemmTiling<Complex<float>> tile_gemm(const GemmLayout&);
template GemmTiling<Complex<double>> tile_gemm(const GemmLayout&);

const char* instruction_set() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace smalti::detail::cpu
#endif
