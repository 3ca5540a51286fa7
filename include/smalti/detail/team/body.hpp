// What a kernel runs: a space of work, the user's functor, and the reduction.
#pragma once

#include <smalti/team/policy.hpp>
#include <smalti/team/team.hpp>

namespace smalti::detail {

/// The space of a team launch. Its sizes are all in the Grid.
template <class Bounds>
struct League {};

template <class Space>
struct SpaceTraits {
  static constexpr bool teams = false;
  using Bounds = LaunchBounds<>;
};
template <class B>
struct SpaceTraits<League<B>> {
  static constexpr bool teams = true;
  using Bounds = B;
};

/// On the CPU each thread takes a copy of a small functor, which lets its members stay in registers.
template <class Functor>
using HeldOnHost = std::conditional_t<std::is_trivially_copyable_v<Functor> && sizeof(Functor) <= 256,
                                      Functor, const Functor&>;

template <Pattern P, class Space, class Functor, class Op>
struct Body : SpaceTraits<Space> {
  static constexpr Pattern pattern = P;
  using Value = typename Op::Value;
  Space space;
  Functor functor;
  Op op;

  /// Runs one point of a range or one thread of a team. A scan's `final` follows the values.
  template <class... Where>
  SMALTI_FUNCTION SMALTI_ALWAYS_INLINE void run(Value& value, [[maybe_unused]] bool final,
                                                const Where&... where) const {
    if constexpr (P == Pattern::scan) {
      functor(where..., Op::template get<0>(value), final);
    } else {
      Op::call(functor, value, where...);
    }
  }
};

}  // namespace smalti::detail
