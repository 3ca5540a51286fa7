// A queue's record of which shapes have earned a kernel of their own.
#pragma once

#include "backend/compilations.hpp"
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
  /// call counts for its replays too. Nothing is compiled during the host code's own capture, unless the mode
  /// is "always".
  template <class General, class Special>
  const Choice& choose(const Stream& stream, const Form& form, double bytes, const General& general,
                       const Special& special) {
    Entry& entry = entries_.find(form, [&] { return Entry{general()}; });
    entry.bytes += larger(bytes, least_call_bytes) * (stream.recording() ? expected_replays : 1);
    if (!entry.settled && entry.bytes >= specialisation_threshold(mode_, kernels_compiled()) &&
        (mode_ == JitMode::always || stream.recording() ||
         (compilations_left() > 0 && !stream.capturing()))) {
      try {
        if (const Choice choice = special(); choice.kernel != nullptr) entry.choice = choice;
      } catch (const Error&) {  // the general kernel gives the same bits
        if (mode_ == JitMode::always) throw;
      }
      entry.settled = true;
    }
    return entry.choice;
  }

 private:
  struct Entry {
    Choice choice;
    double bytes = 0;
    bool settled = false;
  };

  JitMode mode_ = jit_mode();
  RecentTable<Form, Entry, 256> entries_;
};

}  // namespace smalti::detail::cuda
