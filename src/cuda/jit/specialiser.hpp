// A queue's record of which shapes have earned a kernel of their own.
#pragma once

#include <algorithm>
#include <cstring>
#include <string_view>
#include <vector>

#include "cuda/jit/kernel_store.hpp"
#include "cuda/jit/policy.hpp"

namespace smalti::detail::cuda {

/// A table of fixed size, so that endless new shapes take no more memory and a known one takes no lock.
/// `Form` is all that a specialised kernel takes as constant, and `Tiling` is how to launch it.
template <class Form, class Tiling>
class Specialiser {
  static_assert(std::has_unique_object_representations_v<Form>, "forms are compared and hashed as bytes");

 public:
  struct Choice {
    Tiling tiling{};
    CUkernel kernel = nullptr;  ///< Null for the general kernel.
  };

  /// Counts a call that moves `bytes`. Gives `general()` until the form has earned `special()`.
  /// Nothing is compiled during a capture, unless the mode is "always".
  template <class General, class Special>
  const Choice& choose(const Stream& stream, const Form& form, double bytes, const General& general,
                       const Special& special) {
    Entry& entry = find(form);
    if (entry.bytes == 0) entry.choice = general();
    entry.bytes += larger(bytes, least_call_bytes);
    if (!entry.settled && entry.bytes >= specialisation_threshold(mode_, kernels_compiled()) &&
        (mode_ == JitMode::always || !stream.capturing())) {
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
  static constexpr std::size_t sets = 256;
  static constexpr std::size_t ways = 4;

  struct Entry {
    Form form{};
    Choice choice;
    double bytes = 0;
    std::size_t last_use = 0;
    bool settled = false;
  };

  /// A new form replaces the least recently used of its set.
  Entry& find(const Form& form) {
    if (entries_.empty()) entries_.resize(sets * ways);
    const std::string_view bytes(reinterpret_cast<const char*>(&form), sizeof form);
    Entry* const set = &entries_[std::hash<std::string_view>()(bytes) % sets * ways];
    Entry* entry = std::find_if(
        set, set + ways, [&](const Entry& e) { return std::memcmp(&e.form, &form, sizeof form) == 0; });
    if (entry == set + ways) {
      entry = std::ranges::min_element(set, set + ways, {}, &Entry::last_use);
      *entry = Entry{form, {}};
    }
    entry->last_use = ++uses_;
    return *entry;
  }

  JitMode mode_ = jit_mode();
  std::vector<Entry> entries_;
  std::size_t uses_ = 0;
};

}  // namespace smalti::detail::cuda
