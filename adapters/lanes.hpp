// The queues that an adapter works on. Hosts make and destroy streams without notice, and may have hundreds
// of threads, so a few queues of the adapter's own serve them all. That bounds its memory.
#pragma once

#include <functional>

#include <smalti/queue.hpp>

namespace smalti::adapters {

/// `first` keeps work that needs much staging memory on one queue.
enum class Lane { any, first };

/// Runs `work` as if on the host's stream: after what that holds now, and before what it is given later.
/// The hosts cannot recover from a failure, so one ends the process with a message.
void run_on(CUstream_st* stream, Lane lane, const std::function<void(const Queue&)>& work) noexcept;

/// Frees the queues. A later call makes new ones.
void release_lanes() noexcept;

}  // namespace smalti::adapters
