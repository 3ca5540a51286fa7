// What NVIDIA's driver knows of an address, for both back ends that run on it.
#pragma once

#include <cuda.h>

#include <array>

namespace smalti::detail {

struct CudaResidence {
  unsigned type = 0;  ///< A CUmemorytype, or 0 for memory that CUDA does not know.
  unsigned managed = 0;
  int ordinal = -1;
  CUdeviceptr device_address = 0;  ///< In the current context; 0 if that cannot reach it.
};

inline CudaResidence cuda_residence(decltype(&cuPointerGetAttributes) ask, const void* address) {
  CudaResidence found;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
  std::array<void*, 4> results{&found.type, &found.managed, &found.ordinal, &found.device_address};
  const CUresult status =
      ask(attributes.size(), attributes.data(), results.data(), reinterpret_cast<CUdeviceptr>(address));
  return status == CUDA_SUCCESS ? found : CudaResidence{};
}

}  // namespace smalti::detail
