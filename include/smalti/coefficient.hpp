// The alpha and beta of an operation.
#pragma once

#include <cstring>

#include <smalti/operand.hpp>

namespace smalti {

/// Values that the device reads when the operation runs. Made by `per_item` and `on_device`.
template <class T>
struct DeviceValues {
  VectorView<const T> values;
  bool per_item;
};

/// One value for each item of a batch, from a vector that the device can reach.
template <class X>
DeviceValues<detail::ElementOf<X>> per_item(const X& values) {
  return {view(values), true};
}

/// One value that the device reads from its own memory, so that the host need not wait for it.
template <class T>
DeviceValues<T> on_device(const T* value) {
  return {{value, 1, 0}, false};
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
  Coefficient(const DeviceValues<U>& given)
      : factor_{0, 0, given.values.data(), given.values.stride(), given.values.size(), true, given.per_item} {
    static_assert(std::is_same_v<detail::LayoutOf<U>, detail::LayoutOf<T>>,
                  "factors in memory must have the operands' scalar type");
  }

  /// For smalti's own use.
  const detail::Factor& factor() const { return factor_; }

 private:
  detail::Factor factor_;
};

/// The coefficient type that goes with an operand: the views decide the scalar type, and alpha never does.
template <class X>
using CoefficientFor = Coefficient<detail::ElementOf<X>>;

}  // namespace smalti
