// The specialised kernels of this process.
#pragma once

#include <string>

#include "cuda/stream.hpp"

namespace smalti::detail::cuda {

/// The kernel `name` of `source`: from memory, else from the disk cache, else compiled. It stays loaded for
/// good, since a recorded graph may hold it. Gives null once the store is full.
/// Throws DeviceError if NVRTC is missing, or too old for the device.
CUkernel load_kernel(const Stream& stream, const char* name, const std::string& source, int shared_bytes);

/// The same, compiled afresh and kept nowhere. Its work must have finished before it is dropped.
std::shared_ptr<CUkern_st> load_trial_kernel(const Stream& stream, const char* name,
                                             const std::string& source, int shared_bytes);

/// Whether a kernel keeps enough in local memory to be slowed by it.
bool spills(const Stream& stream, CUkernel kernel);

/// How many kernels this process has had to compile.
int kernels_compiled();

}  // namespace smalti::detail::cuda
