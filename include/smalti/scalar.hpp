// The scalar types that operations accept, and the trait that admits a host code's own.
#pragma once

#include <complex>
#include <type_traits>

#include <smalti/detail/descriptors.hpp>
#include <smalti/half.hpp>

namespace smalti {

/// Names the built-in type that `T` is laid out as. Specialise it to pass views of your own types:
///
///     template <> struct smalti::ScalarTraits<cuDoubleComplex> { using Layout = std::complex<double>; };
template <class T>
struct ScalarTraits {
  using Layout = T;
};

namespace detail {

template <class T>
using LayoutOf = typename ScalarTraits<std::remove_cv_t<T>>::Layout;

/// The scalar type that all of the given element types share.
template <class T, class... Others>
constexpr ScalarType scalar_type() {
  using Layout = LayoutOf<T>;
  static_assert(sizeof(Layout) == sizeof(T), "ScalarTraits<T>::Layout must have the size of T");
  static_assert((std::is_same_v<Layout, LayoutOf<Others>> && ...), "the operands' scalar types differ");
  if constexpr (std::is_same_v<Layout, half>) {
    return ScalarType::f16;
  } else if constexpr (std::is_same_v<Layout, float>) {
    return ScalarType::f32;
  } else if constexpr (std::is_same_v<Layout, double>) {
    return ScalarType::f64;
  } else if constexpr (std::is_same_v<Layout, std::complex<float>>) {
    return ScalarType::c32;
  } else {
    static_assert(std::is_same_v<Layout, std::complex<double>>,
                  "use half, float, double or std::complex, or specialise smalti::ScalarTraits");
    return ScalarType::c64;
  }
}

}  // namespace detail
}  // namespace smalti
