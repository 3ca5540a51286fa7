#include <smalti/recording.hpp>

#include "backend/backend.hpp"

namespace smalti {

Recording record(const Queue& q, const std::function<void()>& calls) {
  if (q.backend()->capturing()) throw InvalidArgument("record: the queue is being captured already");
  return {q, q.backend()->record_and_keep(calls)};
}

void Recording::replay() const {
  if (q_.backend()->capturing())
    throw InvalidArgument("replay: the queue is being captured; record the calls themselves");
  replay_->run();
}

}  // namespace smalti
