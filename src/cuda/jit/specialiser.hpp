// A queue's record of which shapes have earned a kernel of their own.
#pragma once

#include "cuda/jit/kernel_store.hpp"
#include "cuda/jit/policy.hpp"
#include "support/recent_table.hpp"

namespace smalti::detail::cuda {

/// `Form` is all that a specialised kernel takes as constant, and `Tiling` is how to launch it. A known form
/// takes no lock.
template <class Form, class Tiling>
class Specialiser {
 public:
  struct Choice {
    Tiling tiling{};
    CUkernel kernel = nullptr;  ///< Null for the general kernel.
  };

  /// Counts a call that moves `bytes`. Gives `general()` until the form has earned `special()`. A recorded
  /// call counts for its replays too.
  template <class General, class Special>
  const Choice& choose(const Stream& stream, const Form& form, double bytes, const General& general,
                       const Special& special) {
    Entry& entry = entries_.find(form, [&] { return Entry{general()}; });
    entry.bytes += larger(bytes, least_call_bytes) * (stream.recording() ? expected_replays : 1);
    if (entry.settled) return entry.choice;
    const int compiled = kernels_compiled();
    if (entry.bytes >= specialisation_threshold(mode_, compiled) && may_compile(stream)) {
      try {
        if (const Choice choice = special(); choice.kernel != nullptr) entry.choice = choice;
      } catch (const Error&) {  // the general kernel gives the same bits
        if (mode_ == JitMode::always) throw;
      }
      entry.settled = true;
      if (kernels_compiled() != compiled) pause_end_ = Clock::now() + pause_between_compilations;
    }
    return entry.choice;
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// Not during the host code's own capture. A recording gets no second chance, so it takes no pause.
  bool may_compile(const Stream& stream) const {
    return mode_ == JitMode::always || stream.recording() ||
           (Clock::now() >= pause_end_ && !stream.capturing());
  }

  struct Entry {
    Choice choice;
    double bytes = 0;
    bool settled = false;
  };

  JitMode mode_ = jit_mode();
  Clock::time_point pause_end_;
  RecentTable<Form, Entry, 256> entries_;
};

}  // namespace smalti::detail::cuda
