// The CPU back end, as src/ops/queue.cpp sees it.
#pragma once

#include "backend/backend.hpp"

namespace smalti::detail::cpu {

/// Tells whether an address belongs to a GPU and cannot be used by the host.
using ForeignTest = bool (*)(const void* address);

/// With 0 threads, OpenMP's default applies.
std::shared_ptr<Backend> make_backend(int threads, ForeignTest is_foreign);

}  // namespace smalti::detail::cpu
