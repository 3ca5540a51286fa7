// GEMV on the CPU, which reads each element of a once, so memory bounds it. A thread takes a band of rows and
// streams a along its memory, four lines at a time: as dot products if a's rows are contiguous, and otherwise
// by adding columns to a part of y that stays in the L1 cache. Short column-major items are left to GEMM's
// register tiles. A product with a few columns and long rows takes the columns in turn.
#include <algorithm>
#include <utility>

#include "backend/dispatch.hpp"
#include "cpu/operations.hpp"
#include "cpu/runs.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gemv.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/combine-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace smalti::detail::cpu::HWY_NAMESPACE {

/// sums[r] += the dot product of row r with x, for `Lines` rows and a contiguous x.
template <int Lines, class T>
HWY_INLINE void add_rows(const Piece<T>& a, const T* x, bool conjugate_x, T* sums) {
  const hn::ScalableTag<RealOf<T>> d;
  constexpr Index width = hn::MaxLanes(d) / parts<T>;
  hn::Vec<decltype(d)> totals[Lines][parts<T>];
  SMALTI_UNROLL for (auto& line : totals) { SMALTI_UNROLL for (auto& total : line) total = hn::Zero(d); }
  const auto add = [&](Index l, const auto& load) HWY_ATTR {
    const auto factors = load(reals(x + l));
    SMALTI_UNROLL for (int r = 0; r < Lines; ++r) {
      const auto v = load(reals(a.data + r * a.row_stride + l));
      totals[r][0] = hn::MulAdd(v, factors, totals[r][0]);
      if constexpr (is_complex<T>) totals[r][1] = hn::MulAdd(v, hn::Reverse2(d, factors), totals[r][1]);
    }
  };
  Index l = 0;
  for (; l + width <= a.cols; l += width) add(l, [&](const auto* at) HWY_ATTR { return hn::LoadU(d, at); });
  if (safe_masks && l < a.cols) {
    const auto mask = hn::FirstN(d, (a.cols - l) * parts<T>);
    add(std::exchange(l, a.cols), [&](const auto* at) HWY_ATTR { return hn::MaskedLoad(mask, d, at); });
  }
  const auto sum_of = [&](auto v) HWY_ATTR { return hn::GetLane(hn::SumOfLanes(d, v)); };
  SMALTI_UNROLL for (int r = 0; r < Lines; ++r) {
    T sum{};
    if constexpr (is_complex<T>) {
      const RealOf<T> sign = conjugate_x ? -1 : 1;
      sum = {sum_of(hn::Mul(totals[r][0], pairs(d, 1, -sign))),
             sum_of(hn::Mul(totals[r][1], pairs(d, sign, 1)))};
    } else {
      sum = sum_of(totals[r][0]);
    }
    for (Index rest = l; rest < a.cols; ++rest)
      sum = multiply_add(a(r, rest), conjugate_if(conjugate_x, x[rest]), sum);
    sums[r] = sums[r] + sum;
  }
}

/// The same for rows that are too short to repay a sum across a vector.
template <int Length, class T>
HWY_INLINE void add_short_rows(const Piece<T>& a, const T* x, bool conjugate_x, T* HWY_RESTRICT sums) {
  T factors[Length];
  SMALTI_UNROLL for (int l = 0; l < Length; ++l) factors[l] = conjugate_if(conjugate_x, x[l]);
  for (Index r = 0; r < a.rows; ++r) {
    SMALTI_UNROLL for (int l = 0; l < Length; ++l) sums[r] =
        multiply_add(a.data[r * a.row_stride + l], factors[l], sums[r]);
  }
}

/// The rows of one task. Their sums, and as long a part of a strided x, are kept on the stack.
constexpr Index band = 1024;

/// sums = a x, where a is not conjugated and its rows are contiguous.
template <class T>
HWY_INLINE void sum_rows(const Piece<T>& a, const Piece<T>& x, bool conjugate_x, T* sums) {
  std::fill_n(sums, a.rows, T{});
  for (Index at = 0, step = x.row_stride == 1 ? a.cols : band; at < a.cols; at += step) {
    T gathered[band];
    const Piece<T> part = a.block(0, at, a.rows, step);
    for (Index l = 0; x.row_stride != 1 && l < part.cols; ++l) gathered[l] = x(at + l, 0);
    const T* factors = x.row_stride == 1 ? x.data : gathered;
    if (part.cols == 2) return add_short_rows<2>(part, factors, conjugate_x, sums);
    if (part.cols == 3) return add_short_rows<3>(part, factors, conjugate_x, sums);
    Index r = 0;
    for (; r + 4 <= a.rows; r += 4) add_rows<4>(part.block(r, 0, 4, step), factors, conjugate_x, sums + r);
    for (; r < a.rows; ++r) add_rows<1>(part.block(r, 0, 1, step), factors, conjugate_x, sums + r);
  }
}

/// out = alpha a x + beta z, where the columns of a are contiguous. Takes `Lines` of them, or as many as
/// there are.
template <std::size_t Lines, class T>
HWY_INLINE void add_columns(const GemmProblem& p, T alpha, const Piece<T>& a, const T* x, T beta, const T* z,
                            T* out) {
  if constexpr (Lines > 1) {
    if (a.cols < Index{Lines}) return add_columns<Lines - 1>(p, alpha, a, x, beta, z, out);
  }
  Multiples<T, Lines> columns{a.data, a.col_stride, p.a.conjugate};
  for (Index l = 0; T& factor : columns.factors)
    factor = alpha * conjugate_if(p.b.conjugate, x[l++ * p.b.row_stride]);
  combine(a.rows, columns, beta, z, out);
}

/// sums = a x for short columns, where a is not conjugated. They take turns among several chains of sums.
template <class T>
void sum_short_columns(const Piece<T>& a, const Piece<T>& x, bool conjugate_x, T* sums) {
  cover_strip<T, 3>(a.rows * parts<T>, [&]<class D, bool Masked, int Vectors>(const StripRun& run) HWY_ATTR {
    const Strip<D, Masked, Vectors> strip(run.last_vector, run.masked_lanes);
    for (Index piece = 0, at = run.first; piece < run.count; ++piece, at += Vectors * hn::MaxLanes(D())) {
      hn::Vec<D> totals[Vectors][chains];
      SMALTI_UNROLL for (auto& line : totals) {
        SMALTI_UNROLL for (auto& total : line) total = hn::Zero(D());
      }
      const auto add = [&](Index l, int chain) HWY_ATTR {
        SMALTI_UNROLL for (int v = 0; v < Vectors; ++v) totals[v][chain] =
            times_plus(D(), conjugate_if(conjugate_x, x(l, 0)),
                       strip.load(reals(a.data + l * a.col_stride) + at, v), totals[v][chain]);
      };
      Index l = 0;
      for (; l + chains <= a.cols; l += chains) {
        SMALTI_UNROLL for (int chain = 0; chain < chains; ++chain) add(l + chain, chain);
      }
      for (; l < a.cols; ++l) add(l, 0);
      SMALTI_UNROLL for (int v = 0; v < Vectors; ++v)
          strip.store(join_chains(totals[v]), reals(sums) + at, v);
    }
  });
}

template <class T>
void multiply_band(const GemmProblem& p, Index item, Index row, Index rows, Index col) {
  if (!admits(p.mask, item)) return;
  const T alpha = factor_value<T>(p.alpha, item);
  const T beta = factor_value<T>(p.beta, item);
  const Piece<T> y = piece_of<T>(p.c, item).block(row, col, rows, 1);
  const Piece<T> z = piece_of<T>(p.z, item).block(row, col, rows, 1);
  const bool adds = !equals(alpha, 0);
  const bool contiguous = y.row_stride == 1 && z.row_stride == 1;
  const bool by_rows = p.a.col_stride == 1;
  const bool by_sums = by_rows || p.c.rows * Index{sizeof(T)} <= short_column;
  const bool conjugate_sums = by_sums && p.a.conjugate;  // conj(a) x is conj(a conj(x))
  T sums[band];
  if (adds) {
    const Piece<T> a = piece_of<T>(p.a, item).block(row, 0, rows, p.a.cols);
    const Piece<T> x = piece_of<T>(p.b, item).block(0, col, p.a.cols, 1);
    if (by_sums) {
      const bool conjugate_x = p.a.conjugate != p.b.conjugate;
      by_rows ? sum_rows(a, x, conjugate_x, sums) : sum_short_columns(a, x, conjugate_x, sums);
      if (contiguous)
        return combine(y.rows, Multiples<T, 1>{sums, 0, conjugate_sums, {alpha}}, beta, z.data, y.data);
    } else {
      T* const out = contiguous ? y.data : sums;
      for (Index at = 0; at < a.cols; at += 4) {
        const T kept = at > 0 ? number<T>(1) : contiguous ? beta : T{};
        add_columns<4>(p, contiguous ? alpha : number<T>(1), a.block(0, at, a.rows, 4), &x(at, 0), kept,
                       at == 0 && contiguous ? z.data : out, out);
      }
      if (contiguous) return;
    }
  }
  for (Index i = 0; i < y.rows; ++i)
    y(i, 0) = update(adds, alpha, adds ? conjugate_if(conjugate_sums, sums[i]) : T{}, beta, &z(i, 0));
}

void multiply_bands(const Threads& pool, const GemmProblem& p, int threads) {
  // Whole vectors, so that a row's bits do not depend on where the bands fall.
  // Several columns read a band again, so it should stay in the L2 cache.
  const Index most =
      p.c.cols == 1 ? band : std::clamp<Index>((256 << 10) / size_of(p.type) / p.a.cols, 1, band);
  const Index rows = round_up(std::min(most, divide_up(p.c.rows, divide_up(threads, p.c.count))), 16);
  const Index bands = divide_up(p.c.rows, rows);
  const auto one = with_blas_type(p.type, []<class T>(T) { return &multiply_band<T>; });
  pool.run(threads, [=](Share share) {
    const Index tasks = bands * p.c.count;
    for (Index t = share.begin(tasks), end = share.end(tasks); t < end; ++t) {
      for (Index col = 0; col < p.c.cols; ++col)
        one(p, bands == 1 ? t : t / bands, bands == 1 ? 0 : t % bands * rows, rows, col);
    }
  });
}

}  // namespace smalti::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::detail::cpu {

HWY_EXPORT(multiply_bands);

bool suits_dot_products(const GemmProblem& p) {
  return p.a.col_stride == 1 && p.c.cols * size_of(p.type) <= 16 && p.a.cols * size_of(p.type) >= 1024 &&
         p.type != ScalarType::f16 && !is_mixed(p);
}

bool gemv(Threads& threads, const GemmProblem& p) {
  if ((p.c.cols != 1 && !suits_dot_products(p)) || p.a.cols < 2 || p.type == ScalarType::f16 || is_mixed(p))
    return false;
  const bool tall = p.c.rows * size_of(p.type) > 512;
  const bool flat = p.c.rows * size_of(p.type) <= short_column && p.a.cols >= 64;
  if (p.a.col_stride != 1 && (p.a.row_stride != 1 || !(tall || flat))) return false;
  const double bytes =
      static_cast<double>(p.c.count * p.c.rows * p.c.cols) * static_cast<double>(p.a.cols * size_of(p.type));
  HWY_DYNAMIC_DISPATCH(multiply_bands)(threads, p, threads.worth(bytes / 32));
  return true;
}

}  // namespace smalti::detail::cpu
#endif
