// Half to float and back, and transposition, a vector at a time where the processor has instructions for it.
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

/// Squares of `Side` go through registers. Those at the far edges overlap their neighbours.
template <class Word, int Side>
void transpose_words(Index rows, Index cols, const Word* from, Index from_stride, Word* to, Index to_stride) {
  const hn::CappedTag<Word, Side> d;
  constexpr Index side = hn::MaxLanes(d);
  if constexpr (side > 1) {
    if (smaller(rows, cols) < side)
      return transpose_words<Word, side / 2>(rows, cols, from, from_stride, to, to_stride);
  }
  for (Index down = 0; down < rows; down += side) {
    const Index i = smaller(down, rows - side);
    for (Index across = 0; across < cols; across += side) {
      const Index j = smaller(across, cols - side);
      hn::Vec<decltype(d)> lines[side];
      SMALTI_UNROLL for (Index l = 0; l < side; ++l) lines[l] =
          hn::LoadU(d, from + j + (i + l) * from_stride);
      if constexpr (side > 1) {
        // To sort the elements into even and odd ones turns the bits of their positions round by one.
        SMALTI_UNROLL for (Index turned = 1; turned < side; turned *= 2) {
          hn::Vec<decltype(d)> sorted[side];
          SMALTI_UNROLL for (Index l = 0; l < side / 2; ++l) {
            sorted[l] = hn::ConcatEven(d, lines[2 * l + 1], lines[2 * l]);
            sorted[l + side / 2] = hn::ConcatOdd(d, lines[2 * l + 1], lines[2 * l]);
          }
          SMALTI_UNROLL for (Index l = 0; l < side; ++l) lines[l] = sorted[l];
        }
      }
      SMALTI_UNROLL for (Index l = 0; l < side; ++l) hn::StoreU(lines[l], d, to + i + (j + l) * to_stride);
    }
  }
}

void transpose_any(Index bytes, Index rows, Index cols, const void* from, Index from_stride, void* to,
                   Index to_stride) {
  const auto as = [&]<class Word>(Word) {
    transpose_words<Word, 8>(rows, cols, static_cast<const Word*>(from), from_stride, static_cast<Word*>(to),
                             to_stride);
  };
  if (bytes < 16) return bytes == 4 ? as(float{}) : as(double{});
  constexpr Index band = 4;  // a cache line
  for (Index down = 0; down < rows; down += band) {
    for (Index j = 0; j < cols; ++j) {
      for (Index i = down; i < smaller(down + band, rows); ++i)
        static_cast<Complex<double>*>(to)[i + j * to_stride] =
            static_cast<const Complex<double>*>(from)[j + i * from_stride];
    }
  }
}

}  // namespace smalti::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace smalti::detail::cpu {

HWY_EXPORT(widen_run);
HWY_EXPORT(narrow_run);
HWY_EXPORT(transpose_any);

void widen(const half* from, Index count, float* to) { HWY_DYNAMIC_DISPATCH(widen_run)(from, count, to); }
void narrow(const float* from, Index count, half* to) { HWY_DYNAMIC_DISPATCH(narrow_run)(from, count, to); }
void transpose(Index bytes, Index rows, Index cols, const void* from, Index from_stride, void* to,
               Index to_stride) {
  HWY_DYNAMIC_DISPATCH(transpose_any)(bytes, rows, cols, from, from_stride, to, to_stride);
}

}  // namespace smalti::detail::cpu
#endif
