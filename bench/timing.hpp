// Wall-clock timing of queued work.
#pragma once

#include <functional>
#include <vector>

#include <smalti/queue.hpp>

namespace smalti::bench {

/// The time from the start of `call` until its work has finished.
double seconds_once(const Queue& q, const std::function<void()>& call);

/// Repeats a call until it has had its kernels compiled, which may be one at a time.
void await_compilations(const Queue& q, const std::function<void()>& call);

/// The median time of each call after a warm-up. A sample queues enough calls back to back to hide the wait
/// at its end, and the calls take their samples in turn, so that a drifting clock or a busy neighbour
/// touches all alike.
std::vector<double> median_seconds(const Queue& q, const std::vector<std::function<void()>>& calls,
                                   bool quick);

}  // namespace smalti::bench
