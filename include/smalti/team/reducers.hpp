// How the values of a reduction are combined, and where the result goes.
#pragma once

#include <cstddef>
#include <limits>
#include <type_traits>

#include <smalti/detail/descriptors.hpp>
#include <smalti/detail/macros.hpp>
#include <smalti/on_device.hpp>

namespace smalti {

/// The base of a reducer, which holds where the result goes: a variable, or `on_device(pointer)`. Derive from
/// it and add `init(value)`, which sets the identity, and `join(into, from)`, which must be associative and
/// commutative. The value type must be trivially copyable, and needs no operators.
template <class T>
class Reducer {
 public:
  using value_type = T;

  SMALTI_FUNCTION explicit Reducer(T& result) : result_(&result), on_device_(false) {}
  explicit Reducer(OnDevice<T> result) : result_(result.pointer), on_device_(true) {}

  SMALTI_FUNCTION T& reference() const { return *result_; }
  /// Null if the result is a variable.
  SMALTI_FUNCTION T* device_result() const { return on_device_ ? result_ : nullptr; }
  SMALTI_FUNCTION bool on_device() const { return on_device_; }

 private:
  T* result_;
  bool on_device_;
};

template <class T>
struct MinMaxValue {
  T min_val, max_val;
};
template <class T, class I = Index>
struct ValueLoc {
  T val;
  I loc;
};
template <class T, class I = Index>
struct MinMaxLocValue {
  T min_val, max_val;
  I min_loc, max_loc;
};

namespace detail {

template <class T>
inline constexpr T highest =
    std::numeric_limits<T>::has_infinity ? std::numeric_limits<T>::infinity() : std::numeric_limits<T>::max();
template <class T>
inline constexpr T lowest = std::numeric_limits<T>::has_infinity ? -std::numeric_limits<T>::infinity()
                                                                 : std::numeric_limits<T>::lowest();

/// Keeps the better of two values and its place. A tie goes to the first place, whatever the order of joins.
template <bool Least, class T, class I>
SMALTI_FUNCTION void keep_best(T& value, I& place, const T& other, const I& other_place) {
  const bool better = Least ? other < value : value < other;
  const bool worse = Least ? value < other : other < value;
  if (better || (!worse && other_place < place)) {
    value = other;
    place = other_place;
  }
}

}  // namespace detail

// Defines a reducer, which takes a fixed-size array element by element.
#define SMALTI_DEFINE_REDUCER(Name, init_statement, join_statement)              \
  template <class T>                                                             \
  struct Name : Reducer<T> {                                                     \
    using Reducer<T>::Reducer;                                                   \
    template <class V>                                                           \
    SMALTI_FUNCTION static void init(V& v) {                                     \
      if constexpr (std::is_array_v<V>) {                                        \
        for (auto& element : v) init(element);                                   \
      } else {                                                                   \
        init_statement;                                                          \
      }                                                                          \
    }                                                                            \
    template <class V>                                                           \
    SMALTI_FUNCTION static void join(V& v, const V& other) {                     \
      if constexpr (std::is_array_v<V>) {                                        \
        for (std::size_t i = 0; i < std::extent_v<V>; ++i) join(v[i], other[i]); \
      } else {                                                                   \
        join_statement;                                                          \
      }                                                                          \
    }                                                                            \
  };                                                                             \
  template <class T>                                                             \
  SMALTI_FUNCTION Name(T&) -> Name<T>;                                           \
  template <class T>                                                             \
  Name(OnDevice<T>)->Name<T>

/// For any type with `+=`, whose zero is `T{}`. A bare variable as a result means this.
SMALTI_DEFINE_REDUCER(Sum, v = V{}, v += other);
SMALTI_DEFINE_REDUCER(Prod, v = V(1), v *= other);
/// The identities of floating-point types are the infinities.
SMALTI_DEFINE_REDUCER(Min, v = detail::highest<V>, v = other < v ? other : v);
SMALTI_DEFINE_REDUCER(Max, v = detail::lowest<V>, v = v < other ? other : v);
SMALTI_DEFINE_REDUCER(LAnd, v = V(1), v = v && other);
SMALTI_DEFINE_REDUCER(LOr, v = V(0), v = v || other);
SMALTI_DEFINE_REDUCER(BAnd, v = static_cast<V>(-1), v &= other);
SMALTI_DEFINE_REDUCER(BOr, v = V(0), v |= other);
SMALTI_DEFINE_REDUCER(BXor, v = V(0), v ^= other);

/// For a MinMaxValue, or any struct with its members.
SMALTI_DEFINE_REDUCER(MinMax, (Min<V>::init(v.min_val), Max<V>::init(v.max_val)),
                      (Min<V>::join(v.min_val, other.min_val), Max<V>::join(v.max_val, other.max_val)));
/// For a ValueLoc. With nothing to reduce, `loc` is its type's largest value.
SMALTI_DEFINE_REDUCER(MinLoc, (Min<V>::init(v.val), Min<V>::init(v.loc)),
                      detail::keep_best<true>(v.val, v.loc, other.val, other.loc));
SMALTI_DEFINE_REDUCER(MaxLoc, (Max<V>::init(v.val), Min<V>::init(v.loc)),
                      detail::keep_best<false>(v.val, v.loc, other.val, other.loc));
/// For a MinMaxLocValue.
SMALTI_DEFINE_REDUCER(MinMaxLoc, (MinMax<V>::init(v), Min<V>::init(v.min_loc), Min<V>::init(v.max_loc)),
                      (detail::keep_best<true>(v.min_val, v.min_loc, other.min_val, other.min_loc),
                       detail::keep_best<false>(v.max_val, v.max_loc, other.max_val, other.max_loc)));

#undef SMALTI_DEFINE_REDUCER

}  // namespace smalti
