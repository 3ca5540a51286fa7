// A thread's place in its team, and the collectives and loops of the back end being compiled for.
#pragma once

#include <smalti/detail/team/hardware.hpp>
#include <smalti/detail/team/launch.hpp>

namespace smalti::detail {

struct Member {
  int rank;
  int size;
  int lane;
  int lanes;
  void* exchange;  ///< `exchange_bytes` of on-chip memory on a GPU, and the Fibres on the CPU.
};

/// Whose values a collective combines: one for each thread of the team, one for each lane of a thread, or
/// one for each lane of the team.
enum class Across { threads, lanes, both };

/// Lets arrays be copied like any other value.
template <class T>
struct Box {
  T value;
};

/// A reducer's operations on boxes. Collectives take any type with these members as their `op`.
template <class Reducer>
struct Boxed {
  using Value = Box<typename Reducer::value_type>;
  const Reducer& reducer;

  SMALTI_FUNCTION Value identity() const {
    Value box{};
    reducer.init(box.value);
    return box;
  }
  SMALTI_FUNCTION void join(Value& into, const Value& from) const { reducer.join(into.value, from.value); }
};

template <Across Level>
SMALTI_FUNCTION int position(const Member& m) {
  return Level == Across::threads ? m.rank : Level == Across::lanes ? m.lane : m.rank * m.lanes + m.lane;
}
template <Across Level>
SMALTI_FUNCTION int participants(const Member& m) {
  return Level == Across::threads ? m.size : Level == Across::lanes ? m.lanes : m.size * m.lanes;
}

}  // namespace smalti::detail

// Each defines barrier, broadcast, reduce, scan, for_each_index and accumulate.
#if SMALTI_DEVICE_CODE
#include <smalti/detail/team/device_collectives.hpp>
#else
#include <smalti/detail/team/host_collectives.hpp>
#endif
