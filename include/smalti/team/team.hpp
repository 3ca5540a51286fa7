// What a team kernel's body is given.
#pragma once

#include <smalti/detail/team/reduction.hpp>
#include <smalti/team/atomic.hpp>
#include <smalti/team/scratch.hpp>

namespace smalti {

/// One thread's handle on its team. On a GPU a thread is `vector_length()` lanes, which all run the body:
/// put what must happen once in `single`. Every thread of the team must reach each barrier and collective.
/// Teams run in any order, so none may wait for another.
class Team {
 public:
  /// For smalti's own use.
  SMALTI_FUNCTION Team(const detail::Member& member, const detail::Grid& grid, Index league_rank, char* near,
                       char* far)
      : member_(member),
        league_rank_(league_rank),
        league_size_(grid.size),
        near_(near, grid.scratch[0], member.rank),
        far_(far, grid.scratch[1], member.rank) {}
  SMALTI_FUNCTION const detail::Member& member() const { return member_; }

  SMALTI_FUNCTION Index league_rank() const { return league_rank_; }
  SMALTI_FUNCTION Index league_size() const { return league_size_; }
  SMALTI_FUNCTION int team_rank() const { return member_.rank; }
  SMALTI_FUNCTION int team_size() const { return member_.size; }
  SMALTI_FUNCTION int vector_rank() const { return member_.lane; }
  /// The lanes in use. It may be less than the policy asked for, and is 1 on the CPU.
  SMALTI_FUNCTION int vector_length() const { return member_.lanes; }

  /// Level 0 is on the chip, and level 1 in the device's main memory.
  SMALTI_FUNCTION Scratch& team_scratch(int level = 0) const { return level == 0 ? near_.team : far_.team; }
  SMALTI_FUNCTION Scratch& thread_scratch(int level = 0) const {
    return level == 0 ? near_.thread : far_.thread;
  }

  /// Waits for the whole team, which then sees all that it has written.
  SMALTI_FUNCTION void team_barrier() const { detail::barrier<detail::Across::both>(member_); }

  /// Gives every thread the value of thread `source`.
  template <class T>
  SMALTI_FUNCTION void team_broadcast(T& value, int source) const {
    detail::broadcast<detail::Across::threads>(member_, value, source);
  }

  /// Combines each thread's value of the reducers' variables, or sums bare variables, and gives all the
  /// result.
  template <class... Results>
  SMALTI_FUNCTION void team_reduce(Results&&... results) const {
    (reduce_one(detail::as_reducer(results)), ...);
  }

  /// The sum of the values of the threads before this one. With `counter`, the team's total is added to it
  /// atomically, and its old value to each result, which lets teams claim parts of one array.
  template <class T>
  SMALTI_FUNCTION T team_scan(T value) const {
    scan(value);
    return value;
  }
  template <class T>
  SMALTI_FUNCTION T team_scan(T value, T* counter) const {
    T start = scan(value);
    if (member_.rank == 0 && member_.lane == 0) start = atomic_fetch_add(counter, start);
    team_broadcast(start, 0);
    return start + value;
  }

 private:
  struct Level {
    SMALTI_FUNCTION Level(char* memory, const detail::ScratchSizes& sizes, int rank)
        : team(memory, sizes.per_team), thread(memory + sizes.total(rank), sizes.per_thread) {}
    Scratch team;
    Scratch thread;
  };

  template <class R>
  SMALTI_FUNCTION void reduce_one(const R& reducer) const {
    typename detail::Boxed<R>::Value box{};
    detail::assign(box.value, reducer.reference());
    detail::reduce<detail::Across::threads>(member_, detail::Boxed<R>{reducer}, box);
    detail::assign(reducer.reference(), box.value);
  }

  template <class T>
  SMALTI_FUNCTION T scan(T& value) const {
    const Sum<T> sum(value);
    detail::Box<T> box{value};
    const T total = detail::scan<detail::Across::threads>(member_, detail::Boxed<Sum<T>>{sum}, box).value;
    value = box.value;
    return total;
  }

  detail::Member member_;
  Index league_rank_;
  Index league_size_;
  mutable Level near_;
  mutable Level far_;
};

}  // namespace smalti
