// Half to float and back, a vector at a time where the processor has instructions for it.
#include "cpu/packing.hpp"

#include "cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/packing.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace smalti::detail::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Highway's stand-ins for those instructions neither round nor keep infinities.
constexpr bool in_hardware = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2;
constexpr hn::CappedTag<float, 8> floats;
constexpr hn::Rebind<hwy::float16_t, decltype(floats)> halves;
constexpr Index lanes = hn::MaxLanes(floats);

// The last vector overlaps the one before it.

void widen_run(const half* from, Index count, float* to) {
  if (!in_hardware || count < lanes) {
    for (Index i = 0; i < count; ++i) to[i] = from[i];
    return;
  }
  for (Index i = 0; i < count; i += lanes) {
    const Index at = smaller(i, count - lanes);
    hn::StoreU(hn::PromoteTo(floats, hn::LoadU(halves, reinterpret_cast<const hwy::float16_t*>(from + at))),
               floats, to + at);
  }
}

void narrow_run(const float* from, Index count, half* to) {
  if (!in_hardware || count < lanes) {
    for (Index i = 0; i < count; ++i) to[i] = half(from[i]);
    return;
  }
  for (Index i = 0; i < count; i += lanes) {
    const Index at = smaller(i, count - lanes);
    hn::StoreU(hn::DemoteTo(halves, hn::LoadU(floats, from + at)), halves,
               reinterpret_cast<hwy::float16_t*>(to + at));
  }
}

}  // namespace smalti::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::detail::cpu {

HWY_EXPORT(widen_run);
HWY_EXPORT(narrow_run);

void widen(const half* from, Index count, float* to) { HWY_DYNAMIC_DISPATCH(widen_run)(from, count, to); }
void narrow(const float* from, Index count, half* to) { HWY_DYNAMIC_DISPATCH(narrow_run)(from, count, to); }

}  // namespace smalti::detail::cpu
#endif
