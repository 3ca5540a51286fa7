// The alpha and beta of an operation.
#pragma once

#include <cstring>

#include <smalti/on_device.hpp>
#include <smalti/operand.hpp>

namespace smalti {

/// Made by `per_item`.
template <class T>
struct PerItem {
  VectorView<const T> values;
};

/// One value for each item of a batch, from a vector that the device can reach.
template <class X>
PerItem<detail::ElementOf<X>> per_item(const X& values) {
  return {view(values)};
}

/// A factor for operands of type `T`: any number, `on_device(pointer)` or `per_item(values)`.
/// Numbers are rounded to the precision that the operation computes in, which is float for half.
template <class T>
class Coefficient {
 public:
  template <class Number>
  Coefficient(const Number& number) {
    using Layout = detail::LayoutOf<Number>;
    Layout value;
    std::memcpy(static_cast<void*>(&value), &number, sizeof value);
    if constexpr (std::is_convertible_v<Layout, double>) {
      factor_.real = static_cast<double>(value);
    } else {
      static_assert(!std::is_convertible_v<detail::LayoutOf<T>, double>, "real operands take real factors");
      factor_.real = value.real();
      factor_.imag = value.imag();
    }
  }
  template <class U>
  Coefficient(const OnDevice<U>& given) : Coefficient(VectorView<const U>(given.pointer, 1, 0), false) {}
  template <class U>
  Coefficient(const PerItem<U>& given) : Coefficient(given.values, true) {}

  /// For smalti's own use.
  const detail::Factor& factor() const { return factor_; }

 private:
  template <class U>
  Coefficient(VectorView<const U> values, bool per_item)
      : factor_{0, 0, values.data(), values.stride(), values.size(), true, per_item} {
    static_assert(std::is_same_v<detail::LayoutOf<U>, detail::LayoutOf<T>>,
                  "factors in memory must have the operands' scalar type");
  }

  detail::Factor factor_;
};

/// The coefficient type that goes with an operand: the views decide the scalar type, and alpha never does.
template <class X>
using CoefficientFor = Coefficient<detail::ElementOf<X>>;

}  // namespace smalti
