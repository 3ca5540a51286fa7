// The headers that NVRTC may include. cmake/EmbedSources.cmake writes the definitions.
#pragma once

#include <span>

namespace smalti::detail::cuda {

struct EmbeddedSource {
  const char* name;
  const char* text;
};

std::span<const EmbeddedSource> embedded_sources();
/// Changes whenever one of them does.
const char* embedded_sources_digest();

}  // namespace smalti::detail::cuda
