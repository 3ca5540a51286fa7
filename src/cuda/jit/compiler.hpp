// Turns a kernel's source into machine code with NVRTC. It needs no GPU.
#pragma once

#include <string>

namespace smalti::detail::cuda {

/// Whether NVRTC was found.
bool compiler_available();
/// Its name and version, or why there is none.
std::string compiler_name();

/// A cubin for sm_`architecture`. `source` may include the embedded headers. Throws DeviceError with the log.
std::string compile(const std::string& source, int architecture);

/// All that decides what `compile` gives, as text.
std::string compilation_key(const std::string& source, int architecture);

}  // namespace smalti::detail::cuda
