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

template <class S, class D, bool Masked, int Vectors, int Columns>
class Tile {
  using R = RealOf<S>;
  using V = hn::Vec<D>;

 public:
  HWY_INLINE explicit Tile(const TileRegion& region) : rows_(region.last_vector, region.masked_rows) {}

  HWY_INLINE void multiply(const GemmLayout& layout, const R* a, const S* b) {
    SMALTI_UNROLL for (auto& column : sums_) { SMALTI_UNROLL for (V& sum : column) sum = hn::Zero(D()); }
    Index left = layout.k;
    do {
      V column[Vectors];
      SMALTI_UNROLL for (int i = 0; i < Vectors; ++i) column[i] = rows_.load(a, i);
      SMALTI_UNROLL for (int j = 0; j < Columns * parts<S>; ++j) {
        const V factor = hn::Set(D(), reals(b + j / parts<S> * layout.b_col_stride)[j % parts<S>]);
        SMALTI_UNROLL for (int i = 0; i < Vectors; ++i) sums_[j][i] =
            hn::MulAdd(column[i], factor, sums_[j][i]);
      }
      a += layout.lda * parts<S>;
      b += layout.b_row_stride;
    } while (--left > 0);
    if constexpr (is_complex<S>) {
      SMALTI_UNROLL for (int j = 0; j < Columns; ++j) {
        SMALTI_UNROLL for (int i = 0; i < Vectors; ++i) {
          sums_[j][i] =
              join_parts(D(), sums_[2 * j][i], sums_[2 * j + 1][i], layout.conjugate_a, layout.conjugate_b);
        }
      }
    }
  }

  // All loads come before all stores: vectors overlap, and a load after a masked store would stall.
  HWY_INLINE void store(S alpha, S beta, R* c, Index ldc) {
    SMALTI_UNROLL for (int j = 0; j < Columns; ++j) {
      if (equals(beta, 0)) {
        SMALTI_UNROLL for (V& sum : sums_[j]) sum = times(D(), alpha, sum);
      } else if (equals(beta, 1)) {
        SMALTI_UNROLL for (int i = 0; i < Vectors; ++i) {
          sums_[j][i] = times_plus(D(), alpha, sums_[j][i], rows_.load(c + j * ldc, i));
        }
      } else {
        SMALTI_UNROLL for (int i = 0; i < Vectors; ++i) {
          sums_[j][i] = times_plus(D(), alpha, sums_[j][i], times(D(), beta, rows_.load(c + j * ldc, i)));
        }
      }
    }
    SMALTI_UNROLL for (int j = 0; j < Columns; ++j) {
      SMALTI_UNROLL for (int i = 0; i < Vectors; ++i) rows_.store(sums_[j][i], c + j * ldc, i);
    }
  }

 private:
  Strip<D, Masked, Vectors> rows_;
  V sums_[Columns * parts<S>][Vectors];
};

template <class S, class D, bool Masked, int Vectors, int Columns>
void multiply_region(const GemmLayout& shared_layout, const TileRegion& shared_region,
                     const GemmItem<S>* items, Index count) {
  const GemmLayout layout = shared_layout;  // copies, which no store to c can alias
  const TileRegion region = shared_region;
  Tile<S, D, Masked, Vectors, Columns> tile(region);
  constexpr Index height = Vectors * hn::MaxLanes(D());
  const Index row_end = region.first_row + region.row_tiles * height;
  const Index col_end = region.first_col + region.col_tiles * Columns;
  for (const GemmItem<S>* item = items; item != items + count; ++item) {
    Index row = region.first_row;
    do {
      Index col = region.first_col;
      do {
        tile.multiply(layout, reals(item->a) + row, item->b + col * layout.b_col_stride);
        tile.store(item->alpha, item->beta, reals(item->c + col * layout.ldc) + row, layout.ldc * parts<S>);
      } while ((col += Columns) < col_end);
    } while ((row += height) < row_end);
  }
}

/// Covers the rows of `region` with tiles of `Vectors`, whose widths differ by one column at most.
template <class S, class D, bool Masked, int Vectors>
void cover_columns(GemmTiling<S>& tiling, TileRegion region) {
  constexpr int widest = most_columns<S>(Vectors);
  static constexpr auto kernels = []<int... J>(std::integer_sequence<int, J...>) {
    return std::array{&multiply_region<S, D, Masked, Vectors, J + 1>...};
  }(std::make_integer_sequence<int, widest>());

  const Index n = tiling.layout.n;
  const Index tiles = divide_up(n, widest);
  const Index narrow = n / tiles;
  const Index wide_tiles = n % tiles;
  const auto add = [&](Index first, Index count, Index width) {
    region.first_col = first;
    region.col_tiles = count;
    tiling.regions[tiling.count] = region;
    tiling.kernels[tiling.count++] = kernels[width - 1];
  };
  if (wide_tiles > 0) add(0, wide_tiles, narrow + 1);
  add(wide_tiles * (narrow + 1), tiles - wide_tiles, narrow);
}

template <class S>
GemmTiling<S> tile_gemm(const GemmLayout& layout) {
  GemmTiling<S> tiling;
  tiling.layout = layout;
  cover_strip<S, most_vectors>(layout.m * parts<S>,
                               [&]<class D, bool Masked, int Vectors>(const StripRun& run) {
                                 cover_columns<S, D, Masked, Vectors>(
                                     tiling, {run.first, run.count, 0, 0, run.last_vector, run.masked_lanes});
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
