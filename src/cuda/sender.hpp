// Copies from host memory that the caller may change as soon as the call returns.
#pragma once

#include <cstring>

#include "cuda/stream.hpp"

namespace smalti::detail::cuda {

/// The bytes pass through a small ring of pinned memory, so a call waits only for copies that are well behind
/// it.
class Sender {
 public:
  /// The stream's context is current, and it is not being captured.
  void send(const Stream& stream, const void* from, std::size_t bytes, void* to) {
    if (!ring_) ring_ = stream.allocate_host(slot_bytes * sent_.size());
    for (std::size_t done = 0; done < bytes; done += slot_bytes, next_ = (next_ + 1) % sent_.size()) {
      if (!sent_[next_]) sent_[next_] = create_event(stream.context());
      char* slot = static_cast<char*>(ring_.get()) + next_ * slot_bytes;
      const std::size_t count = smaller(slot_bytes, bytes - done);
      check(cudaEventSynchronize(sent_[next_].get()), "run queued work");
      std::memcpy(slot, static_cast<const char*>(from) + done, count);
      check(cudaMemcpyAsync(static_cast<char*>(to) + done, slot, count, cudaMemcpyHostToDevice,
                            stream.handle()),
            "copy memory");
      check(cudaEventRecord(sent_[next_].get(), stream.handle()), "record an event");
    }
  }

 private:
  static constexpr std::size_t slot_bytes = 256 << 10;

  Memory ring_;
  std::array<std::shared_ptr<CUevent_st>, 4> sent_;
  std::size_t next_ = 0;
};

}  // namespace smalti::detail::cuda
