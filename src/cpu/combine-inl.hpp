// One pass down contiguous columns. Highway includes this once for each instruction set.
#if defined(SMALTI_CPU_COMBINE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SMALTI_CPU_COMBINE_INL
#undef SMALTI_CPU_COMBINE_INL
#else
#define SMALTI_CPU_COMBINE_INL
#endif

#include <array>

#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace smalti::detail::cpu::HWY_NAMESPACE {

/// Columns that lie `stride` apart, each with its factor.
template <class T, std::size_t Count>
struct Multiples {
  const T* first;
  Index stride;
  bool conjugate;
  std::array<T, Count> factors;
};

/// out = the sum of the multiples + beta z, over `rows` elements. z may be out.
template <class T, std::size_t Count>
HWY_INLINE void combine(Index rows, const Multiples<T, Count> x, T beta, const T* z, T* out) {
  const auto column = [&](auto d, Index i, std::size_t l) HWY_ATTR {
    const auto v = hn::LoadU(d, reals(x.first + l * x.stride + i));
    if constexpr (is_complex<T>) return hn::Xor(v, pairs(d, 0, x.conjugate ? -0.0F : 0.0F));
    return v;
  };
  const auto write = [&](const auto& kept) HWY_ATTR {
    const auto result = [&](auto d, Index i) HWY_ATTR {
      auto sum = kept(d, z + i);
      SMALTI_UNROLL for (std::size_t l = 0; l != Count; ++l) sum =
          times_plus(d, x.factors[l], column(d, i, l), sum);
      return sum;
    };
    const hn::ScalableTag<RealOf<T>> d;
    constexpr Index width = hn::MaxLanes(d) / parts<T>;
    if (rows < width) {
      const hn::CappedTag<RealOf<T>, parts<T>> one;
      for (Index i = 0; i < rows; ++i) hn::StoreU(result(one, i), one, reals(out + i));
      return;
    }
    // The last vector may overlap the one before, so it is computed before anything is written.
    const Index last = rows - width;
    const auto end = result(d, last);
    Index i = 0;
    for (; i + (chains - 1) * width < last; i += chains * width) {
      SMALTI_UNROLL for (Index at = 0; at < chains * width; at += width)
          hn::StoreU(result(d, i + at), d, reals(out + i + at));
    }
    for (; i < last; i += width) hn::StoreU(result(d, i), d, reals(out + i));
    hn::StoreU(end, d, reals(out + last));
  };
  if (equals(beta, 1)) return write([](auto d, const T* old) HWY_ATTR { return hn::LoadU(d, reals(old)); });
  if (equals(beta, 0)) return write([](auto d, const T* /*old*/) HWY_ATTR { return hn::Zero(d); });
  write([&](auto d, const T* old) HWY_ATTR { return times(d, beta, hn::LoadU(d, reals(old))); });
}

}  // namespace smalti::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
