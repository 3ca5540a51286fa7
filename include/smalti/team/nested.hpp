// Loops, reductions and scans inside a team kernel. None of them ends with a team barrier.
#pragma once

#include <smalti/team/team.hpp>

namespace smalti {

namespace detail {

template <Across Level, class I>
struct NestedRange {
  const Member& member;
  I begin;
  I end;
};

/// Makes ranges of `count` indices from 0, or from `begin` to before `end`, in the arguments' own type.
template <Across Level>
struct RangeMaker {
  template <class I, class J>
  SMALTI_FUNCTION static NestedRange<Level, std::common_type_t<I, J, int>> make(const Team& team, I begin,
                                                                                J end) {
    using Common = std::common_type_t<I, J, int>;
    return {team.member(), static_cast<Common>(begin), static_cast<Common>(end)};
  }
  template <class I>
  SMALTI_FUNCTION static auto make(const Team& team, I count) {
    return make(team, I{0}, count);
  }
};

template <Across Level>
struct Single {
  const Member& member;
};

}  // namespace detail

// The ranges take (team, count) or (team, begin, end).

/// Shares indices among the team's threads.
template <class... Bounds>
SMALTI_FUNCTION auto TeamThreadRange(const Team& team, Bounds... bounds) {
  return detail::RangeMaker<detail::Across::threads>::make(team, bounds...);
}
/// Shares indices among one thread's vector lanes.
template <class... Bounds>
SMALTI_FUNCTION auto ThreadVectorRange(const Team& team, Bounds... bounds) {
  return detail::RangeMaker<detail::Across::lanes>::make(team, bounds...);
}
/// Shares indices among all lanes of all the team's threads.
template <class... Bounds>
SMALTI_FUNCTION auto TeamVectorRange(const Team& team, Bounds... bounds) {
  return detail::RangeMaker<detail::Across::both>::make(team, bounds...);
}

/// Calls `body(i)` for each index. The calls must not depend on each other.
template <detail::Across Level, class I, class Body>
SMALTI_FUNCTION SMALTI_ALWAYS_INLINE void parallel_for(const detail::NestedRange<Level, I>& range,
                                                       const Body& body) {
  using namespace detail;
  for_each_index<Level != Across::threads>(range.begin, range.end, position<Level>(range.member),
                                           participants<Level>(range.member), body);
  if constexpr (Level == Across::lanes) barrier<Level>(range.member);
}

/// Calls `body(i, values...)` for each index, and gives the results to all who share the range.
template <detail::Across Level, class I, class Body, class... Results>
SMALTI_FUNCTION SMALTI_ALWAYS_INLINE void parallel_reduce(const detail::NestedRange<Level, I>& range,
                                                          const Body& body, Results&&... results) {
  using namespace detail;
  const auto op = reduction_of(as_reducer(results)...);
  auto value = op.identity();
  accumulate(range.begin, range.end, position<Level>(range.member), participants<Level>(range.member), op,
             value, [&](I i, auto& sum) { op.call(body, sum, i); });
  reduce<Level>(range.member, op, value);
  op.store(value, false);
}

/// A prefix sum, or a prefix of a reducer's join. `body(i, value, final)` adds index i's share to `value`.
/// When `final` is true, which is once for each index, `value` comes in as the sum of all earlier shares.
template <detail::Across Level, class I, class Body, class Total>
SMALTI_FUNCTION void parallel_scan(const detail::NestedRange<Level, I>& range, const Body& body,
                                   Total&& total) {
  using namespace detail;
  const auto reducer = as_reducer(total);
  const Boxed<std::remove_const_t<decltype(reducer)>> op{reducer};
  const auto end = static_cast<Index>(range.end);
  const int step = participants<Level>(range.member);
  auto so_far = op.identity();
  for (auto first = static_cast<Index>(range.begin); first < end; first += step) {
    const Index i = first + position<Level>(range.member);
    if (step == 1) {
      body(static_cast<I>(i), so_far.value, true);
      continue;
    }
    auto share = op.identity();
    if (i < end) body(static_cast<I>(i), share.value, false);
    auto before = so_far;
    op.join(so_far, scan<Level>(range.member, op, share));
    op.join(before, share);
    if (i < end) body(static_cast<I>(i), before.value, true);
  }
  if constexpr (Level == Across::lanes) barrier<Level>(range.member);
  assign(reducer.reference(), so_far.value);
}
template <detail::Across Level, class I, class Body>
SMALTI_FUNCTION void parallel_scan(const detail::NestedRange<Level, I>& range, const Body& body) {
  detail::ScanValue<Body> total{};
  parallel_scan(range, body, total);
}

SMALTI_FUNCTION inline detail::Single<detail::Across::both> PerTeam(const Team& team) {
  return {team.member()};
}
SMALTI_FUNCTION inline detail::Single<detail::Across::lanes> PerThread(const Team& team) {
  return {team.member()};
}

/// Calls `body()` in one lane of the team, or of the thread.
template <detail::Across Level, class Body>
SMALTI_FUNCTION void single(const detail::Single<Level>& who, const Body& body) {
  if (detail::position<Level>(who.member) == 0) body();
  if constexpr (Level == detail::Across::lanes) detail::barrier<Level>(who.member);
}

/// Calls `body(value)` likewise, and gives the others that value.
template <detail::Across Level, class Body, class T>
SMALTI_FUNCTION void single(const detail::Single<Level>& who, const Body& body, T& value) {
  single(who, [&] { body(value); });
  detail::broadcast<Level>(who.member, value, 0);
}

}  // namespace smalti
