// What the cuBLAS and cuSPARSE peers share.
#pragma once

#include <cuda_runtime_api.h>
#include <library_types.h>

#include <memory>

#include "peers/peers.hpp"

namespace smalti::bench {

template <class Status>
void check(Status status, const char* call) {
  if (status != Status{})
    throw DeviceError(message("the peer's ", call, " failed with status ", static_cast<int>(status)));
}
#define SMALTI_CHECKED(function, ...) ::smalti::bench::check(function(__VA_ARGS__), #function)

inline cudaDataType data_type(ScalarType type) {
  return std::array{CUDA_R_16F, CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F}.at(static_cast<int>(type));
}
inline bool is_double(ScalarType type) { return type == ScalarType::f64 || type == ScalarType::c64; }

/// A real number where the libraries expect alpha or beta for operands of some type.
class Factor {
 public:
  Factor(ScalarType type, double value)
      : wide_(is_double(type)), single_(static_cast<float>(value)), double_(value) {}
  const void* get() const { return wide_ ? static_cast<const void*>(&double_) : &single_; }

 private:
  bool wide_;
  alignas(16) std::complex<float> single_;
  alignas(16) std::complex<double> double_;
};

/// A handle or descriptor that `create(&handle, arguments...)` makes and `destroy` frees.
template <class Object, class Status, class Destroy, class... Parameters, class... Arguments>
std::shared_ptr<Object> own(Status (*create)(Object**, Parameters...), Destroy destroy,
                            Arguments... arguments) {
  Object* object = nullptr;
  check(create(&object, arguments...), "set-up");
  return {object, destroy};
}

}  // namespace smalti::bench
