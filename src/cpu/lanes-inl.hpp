// Vector pieces that the CPU kernels share. Highway includes this once for each instruction set.
#if defined(SMALTI_CPU_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_CPU_LANES_INL
#undef SMALTI_CPU_LANES_INL
#else
#define SMALTI_CPU_LANES_INL
#endif

#include "backend/arithmetic.hpp"
#include "cpu/targets.hpp"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace smalti::detail::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr bool many_registers = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64;
constexpr bool safe_masks = !HWY_MEM_OPS_MIGHT_FAULT;

/// Vectors hold real numbers, with the two parts of a complex one side by side.
template <class S>
constexpr int parts = is_complex<S> ? 2 : 1;
template <class S>
HWY_INLINE const RealOf<S>* reals(const S* data) {
  return reinterpret_cast<const RealOf<S>*>(data);
}
template <class S>
HWY_INLINE RealOf<S>* reals(S* data) {
  return reinterpret_cast<RealOf<S>*>(data);
}

/// `even` and `odd` in turn.
template <class D>
HWY_INLINE hn::Vec<D> pairs(D d, hn::TFromD<D> even, hn::TFromD<D> odd) {
  return hn::OddEven(hn::Set(d, odd), hn::Set(d, even));
}

/// factor v + sum.
template <class D, class S>
HWY_INLINE hn::Vec<D> times_plus(D d, S factor, hn::Vec<D> v, hn::Vec<D> sum) {
  if constexpr (is_complex<S>) {
    return hn::MulAdd(pairs(d, -factor.imag, factor.imag), hn::Reverse2(d, v),
                      hn::MulAdd(hn::Set(d, factor.real), v, sum));
  } else {
    return hn::MulAdd(hn::Set(d, factor), v, sum);
  }
}

template <class D, class S>
HWY_INLINE hn::Vec<D> times(D d, S factor, hn::Vec<D> v) {
  if constexpr (is_complex<S>) {
    return hn::MulAdd(pairs(d, -factor.imag, factor.imag), hn::Reverse2(d, v),
                      hn::Mul(hn::Set(d, factor.real), v));
  } else {
    return hn::Mul(hn::Set(d, factor), v);
  }
}

/// The sum of products v f, from the sums of v real(f) and of v imag(f). Either side may be conjugated.
template <class D>
HWY_INLINE hn::Vec<D> join_parts(D d, hn::Vec<D> by_real, hn::Vec<D> by_imag, bool conjugate_v,
                                 bool conjugate_f) {
  const hn::TFromD<D> v_sign = conjugate_v ? -1 : 1;
  const hn::TFromD<D> f_sign = conjugate_f ? -1 : 1;
  return hn::MulAdd(pairs(d, -v_sign * f_sign, f_sign), hn::Reverse2(d, by_imag),
                    hn::Mul(pairs(d, 1, v_sign), by_real));
}

/// Independent sums that hide the latency of a multiply-add.
constexpr int chains = 4;
template <class V>
HWY_INLINE V join_chains(const V (&sums)[chains]) {
  return hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3]));
}

/// `Vectors` vectors along contiguous memory. The last may overlap the one before; a lone one may be masked.
template <class D, bool Masked, int Vectors>
class Strip {
  using R = hn::TFromD<D>;

 public:
  HWY_INLINE Strip(Index last_vector, Index masked_lanes)
      : last_(last_vector), mask_(hn::FirstN(D(), masked_lanes)) {}

  HWY_INLINE hn::Vec<D> load(const R* data, int i) const {
    if constexpr (Masked) return hn::MaskedLoad(mask_, D(), data);
    return hn::LoadU(D(), data + offset(i));
  }
  HWY_INLINE void store(hn::Vec<D> v, R* data, int i) const {
    if constexpr (Masked) return hn::BlendedStore(v, mask_, D(), data);
    hn::StoreU(v, D(), data + offset(i));
  }

 private:
  HWY_INLINE Index offset(int i) const {
    return Vectors > 1 && i + 1 == Vectors ? last_ : i * hn::MaxLanes(D());
  }
  Index last_;
  hn::Mask<D> mask_;
};

/// `count` equal strips in a row, from real number `first` on.
struct StripRun {
  Index first;
  Index count;
  Index last_vector;
  Index masked_lanes;
};

/// Calls `visit<D, false, vectors>(run)` for a run-time number of vectors.
template <class D, int Most, class Visit>
void visit_run(Index vectors, const StripRun& run, const Visit& visit) {
  if constexpr (Most > 1) {
    if (vectors < Most) return visit_run<D, Most - 1>(vectors, run, visit);
  }
  visit.template operator()<D, false, Most>(run);
}

/// A length under one full vector takes a mask where that is safe, and narrower vectors elsewhere.
template <class S, int Lanes, class Visit>
void cover_short_strip(Index length, const Visit& visit) {
  using D = hn::CappedTag<RealOf<S>, Lanes>;
  constexpr bool use_mask = safe_masks && Lanes * sizeof(RealOf<S>) >= 32;
  if constexpr (use_mask) {
    if (length == Lanes / 2) return visit_run<hn::CappedTag<RealOf<S>, Lanes / 2>, 1>(1, {0, 1, 0, 0}, visit);
    if (length > Lanes / 2 || Lanes * sizeof(RealOf<S>) == 32) {
      return visit.template operator()<D, true, 1>(StripRun{0, 1, 0, length});
    }
    if constexpr (Lanes * sizeof(RealOf<S>) > 32) cover_short_strip<S, Lanes / 2>(length, visit);
  } else if constexpr (Lanes > parts<S>) {
    constexpr int lanes = Lanes / 2;
    if (length < lanes) return cover_short_strip<S, lanes>(length, visit);
    visit_run<hn::CappedTag<RealOf<S>, lanes>, (lanes > parts<S> ? 2 : 1)>(divide_up(length, lanes),
                                                                           {0, 1, length - lanes, 0}, visit);
  }
}

/// Covers `length` real numbers with strips of up to `Most` vectors, as even in size as can be, and calls
/// `visit<D, Masked, Vectors>(run)` for each run of equal ones. There are three runs at most.
template <class S, int Most, class Visit>
void cover_strip(Index length, const Visit& visit) {
  static_assert(Most >= 3, "an overlapping vector needs a neighbour in its own strip");
  using D = hn::ScalableTag<RealOf<S>>;
  constexpr Index lanes = hn::MaxLanes(D());
  if (length < lanes) return cover_short_strip<S, lanes>(length, visit);

  const Index vectors = divide_up(length, lanes);
  const Index strips = divide_up(vectors, Most);
  const Index shorter = vectors / strips;
  const Index longer_strips = vectors % strips;
  const Index overlap = vectors * lanes - length;
  Index first = 0;
  const auto add = [&](Index count, Index size, Index shift) {
    if (count > 0) visit_run<D, Most>(size, {first, count, (size - 1) * lanes - shift, 0}, visit);
    first += count * size * lanes;
  };
  add(longer_strips, shorter + 1, 0);
  add(strips - longer_strips - (overlap > 0 ? 1 : 0), shorter, 0);
  add(overlap > 0 ? 1 : 0, shorter, overlap);
}

}  // namespace smalti::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
