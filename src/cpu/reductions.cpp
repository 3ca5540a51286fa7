// Dot products and norms on the CPU, bound by the caches or by memory. A run is summed in vectors of its own
// type, and the runs' sums are added in double.
#include <numeric>

#include "backend/dispatch.hpp"
#include "backend/squares.hpp"
#include "cpu/operations.hpp"
#include "cpu/runs.hpp"
#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reductions.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace smalti::detail::cpu::HWY_NAMESPACE {

/// Calls `visit(d, first element, chain)` for whole vectors over `count` elements, and then for the rest one
/// by one.
template <class S, class Visit>
HWY_INLINE void for_each_vector(Index count, const Visit& visit) {
  const hn::ScalableTag<RealOf<S>> d;
  constexpr Index width = hn::MaxLanes(d) / parts<S>;
  Index i = 0;
  for (; i + chains * width <= count; i += chains * width) {
    SMALTI_UNROLL for (int chain = 0; chain < chains; ++chain) visit(d, i + chain * width, chain);
  }
  for (; i + width <= count; i += width) visit(d, i, 0);
  for (; i < count; ++i) visit(hn::CappedTag<RealOf<S>, parts<S>>(), i, 0);
}

/// A sum that is kept in `chains` whole vectors, and in a narrow one for what is left over.
template <class T>
class Total {
  using Wide = hn::ScalableTag<RealOf<T>>;
  using Narrow = hn::CappedTag<RealOf<T>, parts<T>>;

 public:
  HWY_INLINE Total() { SMALTI_UNROLL for (auto& sum : wide_) sum = hn::Zero(Wide()); }

  template <class V>
  HWY_INLINE void add_product(V a, V b, int chain) {
    if constexpr (std::is_same_v<V, hn::Vec<Wide>>) {
      wide_[chain] = hn::MulAdd(a, b, wide_[chain]);
    } else {
      narrow_ = hn::MulAdd(a, b, narrow_);
    }
  }
  /// Of all lanes, with the odd ones of a complex type weighted.
  HWY_INLINE RealOf<T> sum(RealOf<T> even = 1, RealOf<T> odd = 1) const {
    const auto across = [&](auto d, auto v) HWY_ATTR {
      if constexpr (is_complex<T>) v = hn::Mul(v, pairs(d, even, odd));
      return hn::GetLane(hn::SumOfLanes(d, v));
    };
    return across(Wide(), join_chains(wide_)) + across(Narrow(), narrow_);
  }

 private:
  hn::Vec<Wide> wide_[chains];
  hn::Vec<Narrow> narrow_ = hn::Zero(Narrow());
};

template <class T>
HWY_INLINE void add_products(const ReductionProblem& p, const T* x, const T* y, Index count,
                             DoubleOf<T>& sum) {
  Total<T> straight;
  Total<T> crossed;
  for_each_vector<T>(count, [&](auto d, Index i, int chain) HWY_ATTR {
    const auto left = hn::LoadU(d, reals(x + i));
    const auto right = hn::LoadU(d, reals(y + i));
    straight.add_product(left, right, chain);
    if constexpr (is_complex<T>) crossed.add_product(left, hn::Reverse2(d, right), chain);
  });
  if constexpr (is_complex<T>) {
    const RealOf<T> x_sign = p.x.conjugate ? -1 : 1;
    const RealOf<T> y_sign = p.y.conjugate ? -1 : 1;
    sum += DoubleOf<T>{straight.sum(1, -x_sign * y_sign), crossed.sum(y_sign, x_sign)};
  } else {
    sum += straight.sum();
  }
}

/// The squares are summed as they are, and again scaled if their sum shows that some may have overflowed or
/// vanished.
template <class R>
HWY_INLINE void add_squares(const R* x, Index count, ScaledSquares& sum) {
  const auto squares = [&](auto... factor) HWY_ATTR {
    Total<R> total;
    for_each_vector<R>(count, [&](auto d, Index i, int chain) HWY_ATTR {
      auto v = hn::LoadU(d, x + i);
      ((v = hn::Mul(v, hn::Set(d, factor))), ...);
      total.add_product(v, v, chain);
    });
    return double{total.sum()};
  };
  const double plain = squares();
  if constexpr (std::is_same_v<R, float>) {
    sum.medium += plain < 0x1p-80  ? squares(0x1p100F) * 0x1p-200
                  : plain > 0x1p80 ? squares(0x1p-80F) * 0x1p160
                                   : plain;
  } else if (plain < 0x1p-900) {
    sum.small += squares(ScaledSquares::lift);
  } else if (plain > 0x1p900) {
    sum.large += squares(1 / ScaledSquares::lift);
  } else {
    sum.medium += plain;
  }
}

/// The sum of `add(x, y, count, sum)` over the runs. Its parts do not depend on how many threads OpenMP
/// grants.
template <class T, class Sum, class Add>
Sum sum_runs(Threads& threads, const ReductionProblem& p, const Add& add) {
  const auto part = [&](Share share) HWY_ATTR {
    Sum sum{};
    walk_runs(p.x, share, [&](const Runs& runs) HWY_ATTR {
      const Piece<T> x = runs.of<T>(p.x);
      const Piece<T> y = runs.of<T>(p.y);
      for (Index j = 0; j < x.cols; ++j) add(&x(0, j), &y(0, j), x.rows, sum);
    });
    return sum;
  };
  const int count = threads.worth(cycles_to_pass(p.x, p.type, p.kind == ReductionProblem::Kind::dot ? 2 : 1));
  if (count == 1) return part({0, 1});
  auto* const sums = reinterpret_cast<Sum*>(threads.scratch(count * sizeof(Sum)));
  threads.run(count, [&](Share share) {
    for (int slot = share.rank; slot < count; slot += share.size) sums[slot] = part({slot, count});
  });
  return std::accumulate(sums, sums + count, Sum{});
}

template <class T>
void reduce_as(Threads& threads, const ReductionProblem& p) {
  if (p.kind == ReductionProblem::Kind::dot) {
    *static_cast<T*>(p.result.address) = converted<T>(sum_runs<T, DoubleOf<T>>(
        threads, p, [&](const T* x, const T* y, Index count, DoubleOf<T>& sum) HWY_ATTR {
          add_products(p, x, y, count, sum);
        }));
    return;
  }
  const auto add = [](const T* x, const T* /*same*/, Index count, ScaledSquares& sum)
                       HWY_ATTR { add_squares(reals(x), count * parts<T>, sum); };
  *static_cast<RealOf<T>*>(p.result.address) =
      static_cast<RealOf<T>>(sum_runs<T, ScaledSquares>(threads, p, add).root());
}

void reduce_runs(Threads& threads, const ReductionProblem& p) {
  with_blas_type(p.type, []<class T>(T) { return &reduce_as<T>; })(threads, p);
}

}  // namespace smalti::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::detail::cpu {

HWY_EXPORT(reduce_runs);

void reduce(Threads& threads, const ReductionProblem& p) { HWY_DYNAMIC_DISPATCH(reduce_runs)(threads, p); }

}  // namespace smalti::detail::cpu
#endif
