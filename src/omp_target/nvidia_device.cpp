// An NVIDIA GPU under OpenMP, which numbers them as CUDA does and has loaded their driver.
#include <cuda.h>

#include <array>

#include "omp_target/device.hpp"
#include "support/cuda_residence.hpp"
#include "support/message.hpp"
#include "support/shared_library.hpp"

namespace smalti::detail::offload {
namespace {

struct Driver {
  SharedLibrary binary{"libcuda.so.1"};
  SMALTI_IMPORT(get_device, cuDeviceGet);
  SMALTI_IMPORT(get_name, cuDeviceGetName);
  SMALTI_IMPORT(get_attribute, cuDeviceGetAttribute);
  SMALTI_IMPORT(total_memory, cuDeviceTotalMem);
  SMALTI_IMPORT(pointer_attributes, cuPointerGetAttributes);
};

const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

}  // namespace

Traits traits_of_device(int number) {
  const auto require = [&](bool holds) {
    if (!holds) throw DeviceError(message("the CUDA driver failed to describe omp:", number));
  };
  CUdevice device = 0;
  require(driver().binary.complete() && driver().get_device(&device, number) == CUDA_SUCCESS);
  const auto get = [&](CUdevice_attribute attribute) {
    int value = 0;
    require(driver().get_attribute(&value, attribute, device) == CUDA_SUCCESS);
    return value;
  };
  std::array<char, 256> name{};
  std::size_t memory = 0;
  require(driver().get_name(name.data(), name.size(), device) == CUDA_SUCCESS);
  require(driver().total_memory(&memory, device) == CUDA_SUCCESS);
  const int units = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  const std::string architecture = message("sm_", get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                                           get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  constexpr Index most_blocks = 65535;  // which Clang's runtime grants on any GPU
  return {{DeviceKind::omp_target, number, name.data(), architecture, units, memory, true},
          {units, static_cast<Index>(memory), 32,
           get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR), most_blocks},
          omp_shared_bytes,
          1};
}

Residence residence(const void* address, int number) {
  if (!driver().binary.complete()) return Residence::host;
  const CudaResidence found = cuda_residence(driver().pointer_attributes, address);
  if (found.type == 0) return Residence::host;
  if (found.managed != 0 || found.type != CU_MEMORYTYPE_DEVICE) return Residence::both;
  return found.ordinal == number ? Residence::device : Residence::other_device;
}

}  // namespace smalti::detail::offload
