// CSR times dense on the CPU. A thread owns a range of rows with an even share of the entries. With
// row-major operands a strip of one row of y stays in vector registers; other layouts take up to four
// columns at a time in scalar ones. Either way the loads of x bound the speed.
#include <algorithm>
#include <ranges>

#include "backend/dispatch.hpp"
#include "cpu/operations.hpp"
#include "cpu/scale_rows.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/spmm.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace smalti::detail::cpu::HWY_NAMESPACE {

/// Some rows of a problem, in its own types.
template <class T, class Column>
struct Rows {
  Index first, last;
  Integers offsets;
  Index base;
  const Column* columns;
  const T* values;
  Piece<T> x, y;
  T alpha, beta;
  bool overwrites, conjugate_a, conjugate_x;

  Rows(const SpmmProblem& p, Index first_row, Index last_row)
      : first(first_row),
        last(last_row),
        offsets(p.a.offsets),
        base(p.a.base),
        columns(static_cast<const Column*>(p.a.columns.data)),
        values(static_cast<const T*>(p.a.values)),
        x(piece_of<T>(p.x, 0)),
        y(piece_of<T>(p.y, 0)),
        alpha(factor_value<T>(p.alpha, 0)),
        beta(factor_value<T>(p.beta, 0)),
        overwrites(equals(beta, 0)),
        conjugate_a(p.a.conjugate),
        conjugate_x(p.x.conjugate) {}

  /// Calls `visit(row, begin, end)` with each row's range of entries. Where rows are so cheap that each
  /// branch counts, there is a loop `ForEachWidth` of the offsets.
  template <bool ForEachWidth, class Visit>
  HWY_INLINE void for_each(const Visit& visit) const {
    const auto walk = [&](bool wide) HWY_ATTR __attribute__((always_inline)) {
      const Integers known{offsets.data, wide};
      Index begin = integer_at(known, first) - base;
      for (Index row = first; row < last; ++row) {
        const Index end = integer_at(known, row + 1) - base;
        visit(row, begin, end);
        begin = end;
      }
    };
    if constexpr (ForEachWidth) {
      offsets.wide ? walk(true) : walk(false);
    } else {
      walk(offsets.wide);
    }
  }
};

template <class T, class D, bool Masked, int Vectors>
struct RowSum {
  using V = hn::Vec<D>;
  V sums[parts<T>][Vectors];

  HWY_INLINE RowSum() {
    SMALTI_UNROLL for (auto& part : sums) { SMALTI_UNROLL for (V& sum : part) sum = hn::Zero(D()); }
  }
  HWY_INLINE void add(const Strip<D, Masked, Vectors>& strip, const T* value, const RealOf<T>* x) {
    SMALTI_UNROLL for (int i = 0; i < Vectors; ++i) {
      const V v = strip.load(x, i);
      SMALTI_UNROLL for (int part = 0; part < parts<T>; ++part) {
        sums[part][i] = hn::MulAdd(hn::Set(D(), reals(value)[part]), v, sums[part][i]);
      }
    }
  }
  HWY_INLINE void add(const RowSum& other) {
    SMALTI_UNROLL for (int part = 0; part < parts<T>; ++part) {
      SMALTI_UNROLL for (int i = 0; i < Vectors; ++i) sums[part][i] =
          hn::Add(sums[part][i], other.sums[part][i]);
    }
  }
  HWY_INLINE V total(int i, bool conjugate_x, bool conjugate_a) const {
    if constexpr (is_complex<T>) return join_parts(D(), sums[0][i], sums[1][i], conjugate_x, conjugate_a);
    return sums[0][i];
  }
};

/// From this many entries on, several chains of sums hide more latency than their loop costs. Such a row is
/// marked unlikely, since it can afford a jump and a short one cannot.
constexpr Index long_row = 12;

/// `Packed` tells that a row of x or y is just this one strip, and that y is overwritten.
template <class T, class Column, class D, bool Masked, int Vectors, bool Packed>
HWY_NOINLINE void multiply_strips(const Rows<T, Column> r, const StripRun run) {
  const Strip<D, Masked, Vectors> strip(Packed ? (Vectors - 1) * hn::MaxLanes(D()) : run.last_vector,
                                        run.masked_lanes);
  constexpr Index width = Vectors * hn::MaxLanes(D());
  constexpr bool paired = Vectors * parts<T> <= 2;
  const Index stride = Packed ? width : r.x.row_stride * parts<T>;
  const Index y_stride = Packed ? width : r.y.row_stride * parts<T>;
  const bool overwrites = Packed || r.overwrites;
  r.template for_each<Packed && Vectors == 1>(
      [&](Index row, Index begin, Index end) HWY_ATTR __attribute__((always_inline)) {
        for (Index piece = 0; piece < (Packed ? 1 : run.count); ++piece) {
          const Index at = Packed ? 0 : run.first + piece * width;
          const RealOf<T>* x = reals(r.x.data) + (at - r.base * stride);
          RowSum<T, D, Masked, Vectors> sum;
          Index p = begin;
          if (paired && end - begin >= long_row) [[unlikely]] {
            RowSum<T, D, Masked, Vectors> odd;
            for (; p + 1 < end; p += 2) {
              sum.add(strip, r.values + p, x + r.columns[p] * stride);
              odd.add(strip, r.values + p + 1, x + r.columns[p + 1] * stride);
            }
            sum.add(odd);
          }
          for (; p < end; ++p) sum.add(strip, r.values + p, x + r.columns[p] * stride);

          RealOf<T>* y = reals(r.y.data) + row * y_stride + at;
          hn::Vec<D> results[Vectors];
          SMALTI_UNROLL for (int i = 0; i < Vectors; ++i) {
            const hn::Vec<D> total = sum.total(i, r.conjugate_x, r.conjugate_a);
            results[i] = overwrites ? times(D(), r.alpha, total)
                                    : times_plus(D(), r.alpha, total, times(D(), r.beta, strip.load(y, i)));
          }
          SMALTI_UNROLL for (int i = 0; i < Vectors; ++i) strip.store(results[i], y, i);
        }
      });
}

/// `Width` columns from `col` on, in any layout. `Contiguous` tells that those of x are.
template <int Width, bool Contiguous, class T, class Column>
HWY_NOINLINE void multiply_columns(const Rows<T, Column> r, Index col) {
  const Index stride = Contiguous ? 1 : r.x.row_stride;
  const T* x = r.x.data + (col * r.x.col_stride - r.base * stride);
  T* y = r.y.data + col * r.y.col_stride;
  r.template for_each<Width == 1>([&](Index row, Index p, Index end) HWY_ATTR __attribute__((always_inline)) {
    const auto add = [&](T& sum, Index entry, int j) {
      const T element = conjugate_if(r.conjugate_x, x[r.columns[entry] * stride + j * r.x.col_stride]);
      sum = multiply_add(conjugate_if(r.conjugate_a, r.values[entry]), element, sum);
    };
    T sums[Width] = {};
    if (Width == 1 && end - p >= long_row) [[unlikely]] {
      T partial[chains] = {};
      for (; p + chains <= end; p += chains) {
        SMALTI_UNROLL for (int chain = 0; chain < chains; ++chain) add(partial[chain], p + chain, 0);
      }
      sums[0] = (partial[0] + partial[1]) + (partial[2] + partial[3]);
    }
    for (; p < end; ++p) {
      SMALTI_UNROLL for (int j = 0; j < Width; ++j) add(sums[j], p, j);
    }
    SMALTI_UNROLL for (int j = 0; j < Width; ++j) {
      T& out = y[row * r.y.row_stride + j * r.y.col_stride];
      out = HWY_LIKELY(r.overwrites) ? r.alpha * sums[j] : multiply_add(r.alpha, sums[j], r.beta * out);
    }
  });
}

template <int Width, class T, class Column>
void multiply_some_columns(const Rows<T, Column>& r, Index col) {
  (r.x.row_stride == 1 ? multiply_columns<Width, true, T, Column>
                       : multiply_columns<Width, false, T, Column>)(r, col);
}

template <class T, class Column>
void multiply_chunk(const Rows<T, Column>& r) {
  const Index cols = r.y.cols;
  if (equals(r.alpha, 0)) return scale_rows(r.beta, r.y, r.first, r.last);
  const auto multiply = [&]<class D, bool Masked, int Vectors>(const StripRun& run) {
    if constexpr (!Masked) {
      const bool packed = cols * parts<T> == Index{Vectors * hn::MaxLanes(D())} && r.x.row_stride == cols &&
                          r.y.row_stride == cols;
      if (packed && r.overwrites) return multiply_strips<T, Column, D, Masked, Vectors, true>(r, run);
    }
    multiply_strips<T, Column, D, Masked, Vectors, false>(r, run);
  };
  if constexpr (is_complex<T>) {  // one number is a vector already
    if (cols == 1) return visit_run<hn::CappedTag<RealOf<T>, 2>, 1>(1, {0, 1, 0, 0}, multiply);
  }
  if (cols > 1 && r.x.col_stride == 1 && r.y.col_stride == 1)
    return cover_strip<T, 4>(cols * parts<T>, multiply);
  Index col = 0;
  for (; col + 4 <= cols; col += 4) multiply_some_columns<4>(r, col);
  for (; col + 2 <= cols; col += 2) multiply_some_columns<2>(r, col);
  if (col < cols) multiply_some_columns<1>(r, col);
}

void multiply_rows(const SpmmProblem& p, Index first, Index last) {
  constexpr Index chunk = 512;  // rows whose entries stay in cache between passes over the columns
  with_blas_type(p.type, [&]<class T>(T) {
    for (Index row = first; row < last; row += chunk) {
      if (p.a.columns.wide) {
        multiply_chunk(Rows<T, Index>(p, row, std::min(last, row + chunk)));
      } else {
        multiply_chunk(Rows<T, unsigned>(p, row, std::min(last, row + chunk)));
      }
    }
  });
}

}  // namespace smalti::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::detail::cpu {

HWY_EXPORT(multiply_rows);

bool repays_row_major(const SpmmProblem& p) {
  // Wide rows make the copies slow, and their memory is capped.
  const bool fits = p.y.cols <= 32 && larger(p.x.rows, p.y.rows) <= (64 << 20) / size_of(p.type) / p.y.cols;
  return p.x.col_stride != 1 && fits && p.y.cols >= 4 && p.a.entries >= 6 * larger(p.a.rows, p.a.cols) &&
         !p.a.transposed && p.type != ScalarType::f16;
}

void spmm(Threads& threads, const SpmmProblem& problem) {
  if (problem.type == ScalarType::f16) return spmm_in_half(threads, problem);
  if (problem.a.transposed) return spmm_transposed(threads, problem);
  const Csr& a = problem.a;
  constexpr Index row_cost = 4;  // in entries
  const Index cost = a.entries + row_cost * a.rows;
  const auto row_at = [&](Index target) {
    const auto rows = std::views::iota(Index{0}, a.rows + 1);
    return *std::ranges::partition_point(rows, [&](Index row) {
      return row < a.rows && integer_at(a.offsets, row) - a.base + row_cost * row < target;
    });
  };
  const double cycles = static_cast<double>(cost) * (0.6 + static_cast<double>(problem.y.cols) / 12);
  threads.run(threads.worth(cycles), [&](Share share) {
    const Index first = share.rank == 0 ? 0 : row_at(share.begin(cost));
    const Index last = share.rank + 1 == share.size ? a.rows : row_at(share.end(cost));
    HWY_DYNAMIC_DISPATCH(multiply_rows)(problem, first, last);
  });
}

}  // namespace smalti::detail::cpu
#endif
