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

  explicit Specialiser(int& compilations_left) : compilations_left_(compilations_left) {}

  /// Counts a call that moves `bytes`. Gives `general()` until the form has earned a kernel. `special(rank)`
  /// gives the candidates for that, best first, and then a null one. A recorded call counts for its replays
  /// too. Nothing is compiled during the host code's own capture, unless the mode is "always".
  template <class General, class Special>
  const Choice& choose(const Stream& stream, const Form& form, double bytes, const General& general,
                       const Special& special) {
    Entry& entry = entries_.find(form, [&] { return Entry{general()}; });
    entry.bytes += larger(bytes, least_call_bytes) * (stream.recording() ? expected_replays : 1);
    if (entry.settled || entry.bytes < specialisation_threshold(mode_, kernels_compiled()))
      return entry.choice;
    const bool insists = mode_ == JitMode::always || stream.recording();
    if (!insists && (compilations_left_ <= 0 || stream.capturing())) return entry.choice;
    const int before = kernels_compiled();
    do {
      try_next(stream, entry, special);
    } while (!entry.settled && (insists || kernels_compiled() == before));  // or else the next call goes on
    if (kernels_compiled() != before) --compilations_left_;
    return entry.choice;
  }

 private:
  struct Entry {
    Choice choice;
    double bytes = 0;
    int tried = 0;
    bool settled = false;
  };

  /// Only the compiler can tell whether a candidate fits its registers. If none does, the first serves.
  template <class Special>
  void try_next(const Stream& stream, Entry& entry, const Special& special) const {
    try {
      const Choice next = special(entry.tried);
      entry.settled = next.kernel == nullptr || !spills(stream, next.kernel);
      if (next.kernel != nullptr && (entry.settled || entry.tried == 0)) entry.choice = next;
      ++entry.tried;
    } catch (const Error&) {  // the general kernel gives the same bits
      if (mode_ == JitMode::always) throw;
      entry.settled = true;
    }
  }

  int& compilations_left_;
  JitMode mode_ = jit_mode();
  RecentTable<Form, Entry, 256> entries_;
};

}  // namespace smalti::detail::cuda
