// Substitution on the CPU. With one right-hand side, the latency from one unknown to the next bounds short
// rows, and memory bandwidth long ones. Several go along a row of x in vector registers, or four at a time in
// scalar ones.
#include "cpu/substitute.hpp"

#include "backend/dispatch.hpp"
#include "backend/pivot.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/substitute.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace smalti::detail::cpu::HWY_NAMESPACE {

/// Calls `solve(row, length, columns, values, pivot)` for each row.
template <class T, class Solve>
HWY_INLINE void for_each_row(const RowRun& run, const Solve& solve) {
  const unsigned* columns = run.columns;
  const auto* values = static_cast<const T*>(run.values);
  for (Index at = 0; at < run.count; ++at) {
    const Index length = run.rows[at].length;
    solve(Index{run.rows[at].row}, length, columns, values, static_cast<const T*>(run.pivots) + at);
    columns += length;
    values += length;
  }
}

/// The last result stays in a register, since the next row most often waits for just that.
template <class T, bool Unit, bool Contiguous>
HWY_NOINLINE void substitute_one(const RowRun run, const Piece<T> b, bool conjugate, const Piece<T> x) {
  const Index stride = Contiguous ? 1 : x.row_stride;
  Index last_row = -1;
  T last{};
  for_each_row<T>(run,
                  [&](Index row, Index length, const unsigned* columns, const T* values, const T* pivot) {
                    const auto add = [&](Index e, T sum) {
                      return multiply_add(values[e], x.data[columns[e] * stride], sum);
                    };
                    T sum = conjugate_if(conjugate, b(row, 0));
                    Index e = 0;
                    if (length >= 8) [[unlikely]] {  // it can afford the jump
                      T others[3] = {};
                      for (; e + 4 < length; e += 4) {
                        sum = add(e, sum);
                        SMALTI_UNROLL for (int i = 0; i < 3; ++i) others[i] = add(e + 1 + i, others[i]);
                      }
                      sum = (sum + others[0]) + (others[1] + others[2]);
                    }
                    for (; e + 1 < length; ++e) sum = add(e, sum);
                    if (length > 0)
                      sum = columns[e] == last_row ? multiply_add(values[e], last, sum) : add(e, sum);
                    x.data[row * stride] = last = Unit ? sum : apply_pivot(sum, *pivot, run.divides);
                    last_row = row;
                  });
}

template <class T, int Width>
HWY_NOINLINE void substitute_columns(const RowRun run, const Piece<T> b, bool conjugate, const Piece<T> x) {
  for_each_row<T>(
      run, [&](Index row, Index length, const unsigned* columns, const T* values, const T* pivot) {
        T sums[Width];
        SMALTI_UNROLL for (int j = 0; j < Width; ++j) sums[j] = conjugate_if(conjugate, b(row, j));
        for (Index e = 0; e < length; ++e) {
          SMALTI_UNROLL for (int j = 0; j < Width; ++j) sums[j] =
              multiply_add(values[e], x(columns[e], j), sums[j]);
        }
        SMALTI_UNROLL for (int j = 0; j < Width; ++j) x(row, j) =
            run.unit ? sums[j] : apply_pivot(sums[j], *pivot, run.divides);
      });
}

template <class T, class D, bool Masked, int Vectors>
HWY_NOINLINE void substitute_strips(const RowRun run, const Piece<T> b, const Piece<T> x,
                                    const StripRun strips) {
  const Strip<D, Masked, Vectors> strip(strips.last_vector, strips.masked_lanes);
  constexpr Index width = Vectors * hn::MaxLanes(D());
  for_each_row<T>(
      run, [&](Index row, Index length, const unsigned* columns, const T* values, const T* pivot) HWY_ATTR {
        for (Index at = strips.first; at < strips.first + strips.count * width; at += width) {
          hn::Vec<D> sums[Vectors];
          SMALTI_UNROLL for (int i = 0; i < Vectors; ++i) sums[i] = strip.load(reals(&b(row, 0)) + at, i);
          for (Index e = 0; e < length; ++e) {
            const RealOf<T>* known = reals(&x(columns[e], 0)) + at;
            SMALTI_UNROLL for (int i = 0; i < Vectors; ++i) sums[i] =
                times_plus(D(), values[e], strip.load(known, i), sums[i]);
          }
          SMALTI_UNROLL for (int i = 0; i < Vectors; ++i)
              strip.store(run.unit ? sums[i] : times(D(), *pivot, sums[i]), reals(&x(row, 0)) + at, i);
        }
      });
}

template <class T>
void substitute_as(const RowRun& run, const Piece<T>& b, bool conjugate, const Piece<T>& x) {
  if (x.cols > 1 && x.col_stride == 1 && b.col_stride == 1 && !run.divides && !(is_complex<T> && conjugate)) {
    return cover_strip<T, 4>(x.cols * parts<T>,
                             [&]<class D, bool Masked, int Vectors>(const StripRun& strips) {
                               substitute_strips<T, D, Masked, Vectors>(run, b, x, strips);
                             });
  }
  const auto one = x.row_stride == 1
                       ? (run.unit ? substitute_one<T, true, true> : substitute_one<T, false, true>)
                       : (run.unit ? substitute_one<T, true, false> : substitute_one<T, false, false>);
  for (Index col = 0, width = 0; col < x.cols; col += width) {
    width = x.cols - col >= 4 ? 4 : 1;
    (width == 4 ? substitute_columns<T, 4> : one)(run, b.block(0, col, b.rows, width), conjugate,
                                                  x.block(0, col, x.rows, width));
  }
}

void substitute_run(const RowRun& run, const Dense& b, const Dense& x) {
  with_blas_type(run.type,
                 [&]<class T>(T) { substitute_as(run, piece_of<T>(b, 0), b.conjugate, piece_of<T>(x, 0)); });
}

}  // namespace smalti::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::detail::cpu {

HWY_EXPORT(substitute_run);

void substitute(const RowRun& run, const Dense& b, const Dense& x) {
  HWY_DYNAMIC_DISPATCH(substitute_run)(run, b, x);
}

}  // namespace smalti::detail::cpu
#endif
