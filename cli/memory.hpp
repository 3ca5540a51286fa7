// Whether a job fits this machine.
#pragma once

#include <smalti/queue.hpp>

#include "support/message.hpp"

namespace smalti::cli {

using detail::message;

/// Refuses a job before it starts, since a host that overcommits would kill it halfway instead.
inline void require_memory(const std::string& job, double bytes) {
  constexpr double gib = 1 << 30;
  const auto present = static_cast<double>(Queue::cpu().device().memory);
  if (bytes > present) {
    throw OutOfMemory(
        message(job, " needs about ", bytes / gib, " GiB of memory; this machine has ", present / gib));
  }
}

}  // namespace smalti::cli
