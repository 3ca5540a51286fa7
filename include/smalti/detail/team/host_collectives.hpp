// Collectives and loops on the CPU, where a thread has one lane and a team's threads are fibres.
// Part of member.hpp.
#pragma once

// Clang has only a pragma that demands vectors, and warns where it cannot have them.
#if defined(__GNUC__) && !defined(__clang__)
#define SMALTI_INDEPENDENT _Pragma("GCC ivdep")
#define SMALTI_UNROLLED _Pragma("GCC unroll 16")
#else
#define SMALTI_UNROLLED
#define SMALTI_INDEPENDENT
#endif

#if defined(__NVCC__)  // it passes those pragmas on to GCC, but warns that it does not know them
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1675
#endif

namespace smalti::detail {

template <Across Level>
SMALTI_FUNCTION void barrier(const Member& m) {
  if (participants<Level>(m) > 1) fibre_barrier(*static_cast<Fibres*>(m.exchange));
}

/// Has the first thread call `combine(values)` with a pointer to each thread's `mine`, while all wait.
template <Across Level, class T, class Combine>
SMALTI_FUNCTION void meet(const Member& m, T& mine, const Combine& combine) {
  void** slots = fibre_slots(*static_cast<Fibres*>(m.exchange));
  T shown = mine;  // a copy, so that `mine` can stay in registers on the path without fibres
  slots[m.rank] = &shown;
  barrier<Level>(m);
  if (m.rank == 0) combine([slots](int rank) -> T& { return *static_cast<T*>(slots[rank]); });
  barrier<Level>(m);
  mine = shown;
}

template <Across Level, class T>
SMALTI_FUNCTION void broadcast(const Member& m, T& value, int source) {
  if (participants<Level>(m) == 1) return;
  meet<Level>(m, value, [&](const auto& of) {
    for (int rank = 0; rank < m.size; ++rank) of(rank) = of(source);
  });
}

template <Across Level, class Op>
SMALTI_FUNCTION void reduce(const Member& m, const Op& op, typename Op::Value& value) {
  if (participants<Level>(m) == 1) return;
  meet<Level>(m, value, [&](const auto& of) {
    for (int rank = 1; rank < m.size; ++rank) op.join(of(0), of(rank));
    for (int rank = 1; rank < m.size; ++rank) of(rank) = of(0);
  });
}

/// Replaces `value` by the join of the values before it, and gives the join of all.
template <Across Level, class Op>
SMALTI_FUNCTION typename Op::Value scan(const Member& m, const Op& op, typename Op::Value& value) {
  struct Sums {
    typename Op::Value before, all;
  } sums{op.identity(), value};
  if (participants<Level>(m) > 1) {
    meet<Level>(m, sums, [&](const auto& of) {
      for (int rank = 1; rank < m.size; ++rank) {
        of(rank).before = of(0).all;
        op.join(of(0).all, of(rank).all);
      }
      for (int rank = 1; rank < m.size; ++rank) of(rank).all = of(0).all;
    });
  }
  value = sums.before;
  return sums.all;
}

/// Calls `visit(i)` for every `step`-th index from `begin + first` to before `end`. `Vector` says that the
/// calls share no memory, not even a thread's scratch.
template <bool Vector, class I, class Visit>
SMALTI_FUNCTION SMALTI_ALWAYS_INLINE void for_each_index(I begin, I end, Index first, Index step,
                                                         const Visit& visit) {
  if (Vector && step == 1) {
    SMALTI_INDEPENDENT
    for (I i = begin; i < end; ++i) visit(i);
  } else if (step == 1) {
    for (I i = begin; i < end; ++i) visit(i);
  } else {
    for (Index i = static_cast<Index>(begin) + first; i < static_cast<Index>(end); i += step)
      visit(static_cast<I>(i));
  }
}

/// Calls `add(i, value)` for the same indices. Small values are gathered in several chains that take the
/// indices in turn: that lets the compiler vectorise with no licence to reorder, and so with fixed bits.
template <class I, class Op, class Add>
SMALTI_FUNCTION SMALTI_ALWAYS_INLINE void accumulate(I begin, I end, Index first, Index step, const Op& op,
                                                     typename Op::Value& value, const Add& add) {
  constexpr int chains = sizeof value <= 4 ? 16 : 8;
  if (sizeof value <= 16 && step == 1 && begin < end && end - begin >= 4 * chains) {
    typename Op::Value sums[chains];
    SMALTI_UNROLLED
    for (int c = 0; c < chains; ++c) sums[c] = op.identity();
    for (; end - begin >= chains; begin += chains) {
      asm volatile("" : "+r"(begin));  // steers GCC to vectorise across the chains, and not along each
      SMALTI_UNROLLED
      for (int c = 0; c < chains; ++c) add(static_cast<I>(begin + static_cast<I>(c)), sums[c]);
    }
    typename Op::Value stored[chains];  // its vectoriser starts from stores side by side
    SMALTI_UNROLLED
    for (int c = 0; c < chains; ++c) stored[c] = sums[c];
    asm volatile("" : "+m"(stored));
    for (const auto& sum : stored) op.join(value, sum);
  }
  for (Index i = static_cast<Index>(begin) + first; i < static_cast<Index>(end); i += step)
    add(static_cast<I>(i), value);
}

}  // namespace smalti::detail

#if defined(__NVCC__)
#pragma nv_diagnostic pop
#endif
