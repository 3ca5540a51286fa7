// Any number of reducers, run as one.
#pragma once

#include <utility>

#include <smalti/detail/team/member.hpp>
#include <smalti/operand.hpp>
#include <smalti/team/reducers.hpp>

namespace smalti::detail {

template <class X>
using ReducerMembers = decltype(std::declval<const X&>().init(std::declval<typename X::value_type&>()));
template <class X>
using OwnStore = decltype(std::declval<const X&>().store(std::declval<const typename X::value_type&>()));
template <class X>
using DevicePlace = decltype(std::declval<const X&>().on_device());

/// A reducer as it is, and a bare result as a sum.
template <class X>
SMALTI_FUNCTION auto as_reducer(X& result) {
  static_assert(has<ReducerMembers, std::remove_const_t<X>> || !std::is_const_v<X>,
                "a result must be writable");
  if constexpr (has<ReducerMembers, std::remove_const_t<X>>) {
    return result;
  } else {
    return Sum<X>(result);
  }
}
template <class T>
Sum<T> as_reducer(OnDevice<T>& result) {
  return Sum<T>(result);
}
template <class T>
Sum<T> as_reducer(const OnDevice<T>& result) {
  return Sum<T>(result);
}

template <class R>
SMALTI_FUNCTION bool stays_on_device([[maybe_unused]] const R& reducer) {
  if constexpr (has<DevicePlace, R>) {
    return reducer.on_device();
  } else {
    return false;
  }
}

template <class T>
SMALTI_FUNCTION void assign(T& to, const T& from) {
  if constexpr (std::is_array_v<T>) {
    for (std::size_t i = 0; i < std::extent_v<T>; ++i) assign(to[i], from[i]);
  } else {
    to = from;
  }
}

/// A reducer may have a `store` of its own, to finish its value.
template <class R>
SMALTI_FUNCTION void store_result(const R& reducer, const typename R::value_type& value) {
  if constexpr (has<OwnStore, R>) {
    reducer.store(value);
  } else {
    assign(reducer.reference(), value);
  }
}

template <std::size_t I, class T>
struct Field {
  T held;
};

template <class Indices, class... Reducers>
struct ReductionOf;

template <std::size_t... I, class... Reducers>
struct ReductionOf<std::index_sequence<I...>, Reducers...> : Field<I, Reducers>... {
  static_assert((std::is_trivially_copyable_v<typename Reducers::value_type> && ...),
                "a reduction's value must be trivially copyable");
  static constexpr std::size_t count = sizeof...(I);

  struct Value : Field<I, typename Reducers::value_type>... {};

  template <std::size_t At, class T>
  SMALTI_FUNCTION static T& get(Field<At, T>& field) {
    return field.held;
  }
  template <std::size_t At, class T>
  SMALTI_FUNCTION static const T& get(const Field<At, T>& field) {
    return field.held;
  }

  SMALTI_FUNCTION Value identity() const {
    Value value{};
    (get<I>(*this).init(get<I>(value)), ...);
    return value;
  }
  SMALTI_FUNCTION void join([[maybe_unused]] Value& into, [[maybe_unused]] const Value& from) const {
    (get<I>(*this).join(get<I>(into), get<I>(from)), ...);
  }

  /// Calls `functor(leading..., values...)`.
  template <class Functor, class... Leading>
  SMALTI_FUNCTION SMALTI_ALWAYS_INLINE static void call(const Functor& functor, [[maybe_unused]] Value& value,
                                                        const Leading&... leading) {
    functor(leading..., get<I>(value)...);
  }

  /// Stores the results that go to variables, or those that stay on the device.
  SMALTI_FUNCTION void store([[maybe_unused]] const Value& value, [[maybe_unused]] bool on_device) const {
    ((stays_on_device(get<I>(*this)) == on_device ? store_result(get<I>(*this), get<I>(value)) : void()),
     ...);
  }

  /// Lists the addresses of the results that stay on the device, and gives their number.
  int list_device_results([[maybe_unused]] const void** addresses) const {
    int found = 0;
    [[maybe_unused]] const auto add = [&](const auto& reducer) {
      if constexpr (has<DevicePlace, std::decay_t<decltype(reducer)>>) {
        if (reducer.on_device()) addresses[found++] = reducer.device_result();
      }
    };
    (add(get<I>(*this)), ...);
    return found;
  }
};

template <class... Reducers>
using Reduction = ReductionOf<std::index_sequence_for<Reducers...>, Reducers...>;

template <class... Reducers>
SMALTI_FUNCTION Reduction<Reducers...> reduction_of(const Reducers&... reducers) {
  return {{reducers}...};
}

/// The type of the running value in a scan's `operator()(index, value&, bool)`.
template <class Class, class I, class T, class Final>
T scan_value_of(void (Class::*)(I, T&, Final) const);
template <class Functor>
using ScanValue = decltype(scan_value_of(&Functor::operator()));

}  // namespace smalti::detail
