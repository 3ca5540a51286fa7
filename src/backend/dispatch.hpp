// From a run-time scalar type to a template.
#pragma once

#include <smalti/error.hpp>

#include "backend/arithmetic.hpp"

namespace smalti::detail {

/// Returns `call(T{})`, where T is float, double or one of the complex types.
template <class Call>
decltype(auto) with_blas_type(ScalarType type, const Call& call) {
  switch (type) {
    case ScalarType::f32: return call(float{});
    case ScalarType::f64: return call(double{});
    case ScalarType::c32: return call(Complex<float>{});
    case ScalarType::c64: return call(Complex<double>{});
    default: throw InvalidArgument("the scalar type is half; this operation takes float, double or complex");
  }
}

/// The same, with half as well.
template <class Call>
decltype(auto) with_any_type(ScalarType type, const Call& call) {
  if (type == ScalarType::f16) return call(half{});
  return with_blas_type(type, call);
}

}  // namespace smalti::detail
