// A sequence of calls, recorded once and replayed often.
#pragma once

#include <functional>
#include <memory>

#include <smalti/queue.hpp>

namespace smalti {

namespace detail {
class Replay;
}

/// On a GPU it is a CUDA graph, which costs one launch. Each replay reads the operands' memory afresh, with
/// on-device factors and masks; shapes, addresses and plain numbers stay as they were recorded.
///
/// It keeps its queue, workspace, kernels, solvers and mixed batches alive. The operands' memory is yours to
/// keep. Copies refer to the same recording.
class SMALTI_API Recording {
 public:
  Recording(const Recording&) = default;  // and no move, so that no recording is ever empty
  Recording& operator=(const Recording&) = default;

  /// Queues the calls on the queue that recorded them. Containers do not learn of it: `wait()` before you
  /// read a host side that it writes. Throws InvalidArgument while that queue is recording.
  void replay() const;

 private:
  friend Recording record(const Queue& q, const std::function<void()>& calls);
  Recording(const Queue& q, std::shared_ptr<const detail::Replay> replay)
      : q_(q), replay_(std::move(replay)) {}
  Queue q_;
  std::shared_ptr<const detail::Replay> replay_;
};

/// Records what `calls` queues on `q`, and runs none of it. Arguments are checked now. A call that waits,
/// such as `wait()`, a result for the host or a new solver, throws InvalidArgument; after any exception the
/// queue is as it was before.
SMALTI_API Recording record(const Queue& q, const std::function<void()>& calls);

}  // namespace smalti
