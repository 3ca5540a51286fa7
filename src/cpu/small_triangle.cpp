// Solves with small dense triangles on the CPU, for many right-hand sides. A strip of columns
// stays in the L1 cache, and each of its rows is summed in registers.
#include "backend/dispatch.hpp"
#include "backend/elimination.hpp"
#include "cpu/operations.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/small_triangle.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace smalti::detail::cpu::HWY_NAMESPACE {

template <class T>
struct SolveStrips {
  const SmallTriangle& p;
  Piece<T> a, b;

  template <class D, bool Masked, int Vectors>
  HWY_ATTR void operator()(const StripRun& run) const {
    const D d;
    const Strip<D, Masked, Vectors> strip(run.last_vector, run.masked_lanes);
    for (Index s = 0; s < run.count; ++s) {
      const auto row = [&](Index i) {
        return reals(&b(i, 0)) + run.first + s * Vectors * static_cast<Index>(hn::MaxLanes(d));
      };
      for (Index k = 0; k < b.rows; ++k) {
        hn::Vec<D> sums[Vectors];
        SMALTI_UNROLL for (int v = 0; v < Vectors; ++v) sums[v] = strip.load(row(k), v);
        for (Index j = 0; j < k; ++j) {
          const T factor = -conjugate_if(p.matrix.conjugate, a(k, j));
          SMALTI_UNROLL for (int v = 0; v < Vectors; ++v) sums[v] =
              times_plus(d, factor, strip.load(row(j), v), sums[v]);
        }
        SMALTI_UNROLL for (int v = 0; v < Vectors; ++v) strip.store(sums[v], row(k), v);
      }
    }
  }
};

template <class T>
void solve_rows(const SmallTriangle& p, const Piece<T>& a, const Piece<T>& b) {
  cover_strip<T, 6>(b.cols * parts<T>, SolveStrips<T>{p, a, b});
}

/// For sides whose rows are not contiguous.
template <class T>
void solve_copies(const SmallTriangle& p, const Piece<T>& a, const Piece<T>& b) {
  constexpr Index width = 48;
  HWY_ALIGN T buffer[SmallTriangle::most_rows * width];
  for (Index first = 0; first < b.cols; first += width) {
    const Piece<T> given = b.block(0, first, b.rows, width);
    const Piece<T> copy{buffer, given.rows, given.cols, width, 1};
    const auto move = [](const Piece<T> from, const Piece<T> to) {
      for (Index j = 0; j < from.cols; ++j) {
        for (Index i = 0; i < from.rows; ++i) to(i, j) = from(i, j);
      }
    };
    move(given, copy);
    solve_rows(p, a, copy);
    move(copy, given);
  }
}

void solve_unit_triangles(Threads& threads, const SmallTriangle& p) {
  with_blas_type(p.type, [&]<class T>(T) {
    const auto cycles =
        static_cast<double>(p.b.count * p.b.rows * p.b.rows * p.b.cols * Index{sizeof(T)}) / 128;
    threads.run(static_cast<int>(smaller<Index>(p.b.count, threads.worth(cycles))), [&](Share share) {
      for (Index item = share.begin(p.b.count); item < share.end(p.b.count); ++item) {
        const auto [a, b] = p.as_lower<T>(item);
        b.col_stride == 1 ? solve_rows(p, a, b) : solve_copies(p, a, b);
      }
    });
  });
}

}  // namespace smalti::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::detail::cpu {

HWY_EXPORT(solve_unit_triangles);

void solve_small(Threads& threads, const SmallTriangle& p) {
  HWY_DYNAMIC_DISPATCH(solve_unit_triangles)(threads, p);
}

}  // namespace smalti::detail::cpu
#endif
