// A change that undoes itself.
#pragma once

#include <type_traits>
#include <utility>

namespace smalti::detail {

template <class T>
class ScopedValue {
 public:
  ScopedValue(T& variable, std::type_identity_t<T> value)
      : variable_(variable), old_(std::exchange(variable, value)) {}
  ScopedValue(const ScopedValue&) = delete;
  ScopedValue& operator=(const ScopedValue&) = delete;
  ~ScopedValue() { variable_ = old_; }

 private:
  T& variable_;
  T old_;
};

}  // namespace smalti::detail
