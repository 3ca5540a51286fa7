// What a launch runs over: a range, a box of indices, or a league of teams.
#pragma once

#include <utility>

#include <smalti/detail/team/launch.hpp>

namespace smalti {

/// The indices from `begin` to before `end`. A bare number n as a policy means 0 to n.
class RangePolicy {
 public:
  /// Throws InvalidArgument if `end` is before `begin`.
  RangePolicy(Index begin, Index end) : begin_(begin), size_(detail::range_size(&begin, &end, 1)) {}

  SMALTI_FUNCTION Index size() const { return size_; }

  /// For smalti's own use: calls `visit(indices...)` for one point, or hands `run(first, last, at)` points
  /// in a line, where `at(i, visit)` visits one of those.
  template <class Visit>
  SMALTI_FUNCTION SMALTI_ALWAYS_INLINE void at(Index point, const Visit& visit) const {
    visit(begin_ + point);
  }
  template <class Run>
  void for_each_line(Index first, Index last, const Run& run) const {
    run(begin_ + first, begin_ + last, [](Index i, const auto& visit) { visit(i); });
  }

 private:
  Index begin_;
  Index size_;
};

/// Which index of a box changes fastest. Choose the one along which the kernel's arrays are contiguous.
enum class Fastest { first, last };

/// Every combination of indices from `lower[r]` to before `upper[r]`.
template <int Rank, Fastest Order = Fastest::last>
class MDRangePolicy {
  static_assert(Rank >= 1);

 public:
  /// Throws InvalidArgument if an upper bound is below its lower one, or for more than 2^62 points.
  MDRangePolicy(const Index (&lower)[Rank], const Index (&upper)[Rank])
      : size_(detail::range_size(lower, upper, Rank)) {
    for (int r = 0; r < Rank; ++r) {
      lower_[r] = lower[r];
      extents_[r] = upper[r] - lower[r];
    }
  }

  SMALTI_FUNCTION Index size() const { return size_; }

  /// For smalti's own use, as in RangePolicy.
  template <class Visit>
  SMALTI_FUNCTION SMALTI_ALWAYS_INLINE void at(Index point, const Visit& visit) const {
    // A GPU divides 32-bit numbers several times faster.
    const Point p = size_ <= 0xffffffff ? decode(static_cast<unsigned>(point)) : decode(point);
    call(visit, p, p.indices[axis(0)], std::make_integer_sequence<int, Rank>());
  }
  template <class Run>
  void for_each_line(Index first, Index last, const Run& run) const {
    if (first >= last) return;
    Point p = decode(first);
    while (first < last) {
      const Index begin = p.indices[axis(0)];
      const Index room = lower_[axis(0)] + extents_[axis(0)] - begin;
      const Index count = room < last - first ? room : last - first;
      run(begin, begin + count,
          [p](Index i, const auto& visit) { call(visit, p, i, std::make_integer_sequence<int, Rank>()); });
      first += count;
      for (int r = 0; r < Rank; ++r) {
        if (r > 0 && ++p.indices[axis(r)] < lower_[axis(r)] + extents_[axis(r)]) break;
        p.indices[axis(r)] = lower_[axis(r)];
      }
    }
  }

 private:
  struct Point {
    Index indices[Rank];
  };
  /// The axes from the fastest to the slowest.
  SMALTI_FUNCTION static constexpr int axis(int r) { return Order == Fastest::first ? r : Rank - 1 - r; }

  template <class Integer>
  SMALTI_FUNCTION Point decode(Integer point) const {
    Point p{};
    for (int r = 0; r < Rank; ++r) {
      const auto extent = static_cast<Integer>(extents_[axis(r)]);
      p.indices[axis(r)] = lower_[axis(r)] + static_cast<Index>(r + 1 < Rank ? point % extent : point);
      point /= extent;
    }
    return p;
  }

  template <class Visit, int... R>
  SMALTI_FUNCTION SMALTI_ALWAYS_INLINE static void call(const Visit& visit, const Point& p, Index fastest,
                                                        std::integer_sequence<int, R...>) {
    visit((R == axis(0) ? fastest : p.indices[R])...);
  }

  Index size_;
  Index lower_[Rank] = {};
  Index extents_[Rank] = {};
};

/// Promises that a team has at most `MaxThreads` lanes in all, and asks a GPU's compiler to use few enough
/// registers for `MinBlocks` teams on a multiprocessor, or as many as the card can hold. 0 says nothing.
template <int MaxThreads = 0, int MinBlocks = 0>
struct LaunchBounds {
  static_assert(MaxThreads >= 0 && MinBlocks >= 0);
  static constexpr int max_threads = MaxThreads;
  static constexpr int min_blocks = MinBlocks;
};

struct AutoSize {};
/// Leaves the team size to the back end. On the CPU that is 1, which is the fast path.
inline constexpr AutoSize auto_size{};

/// `fixed` deals teams out beforehand; `dynamic` hands a chunk to whoever is free, for uneven work.
enum class Schedule { fixed, dynamic };

/// A league of teams of threads, each with vector lanes. The launch checks the numbers.
template <class Bounds = LaunchBounds<>>
class TeamPolicy {
 public:
  /// The vector length is a power of two. A back end may use a shorter one.
  TeamPolicy(Index league_size, AutoSize /*team_size*/, Index vector_length = 1) : league_size_(league_size) {
    request_.vector_length = vector_length;
    request_.bound_threads = Bounds::max_threads;
  }
  TeamPolicy(Index league_size, Index team_size, Index vector_length = 1)
      : TeamPolicy(league_size, auto_size, vector_length) {
    *this = this->team_size(team_size);
  }

  // Each of these gives a changed copy.

  [[nodiscard]] TeamPolicy team_size(Index size) const {
    return changed([&](auto& r) { r.automatic = false, r.team_size = size; });
  }
  /// Level 0 is on the chip, and level 1 in the device's main memory. Add up `scratch_size` for the bytes.
  [[nodiscard]] TeamPolicy scratch_per_team(Index bytes, int level = 0) const {
    return changed([&](auto& r) { r.scratch[detail::scratch_level(level)].per_team = bytes; });
  }
  [[nodiscard]] TeamPolicy scratch_per_thread(Index bytes, int level = 0) const {
    return changed([&](auto& r) { r.scratch[detail::scratch_level(level)].per_thread = bytes; });
  }
  [[nodiscard]] TeamPolicy schedule(Schedule schedule) const {
    return changed([&](auto& r) { r.dynamic = schedule == Schedule::dynamic; });
  }
  /// The neighbouring teams that are dealt together, except on a GPU under a fixed schedule. A dynamic
  /// reduction enlarges it to bound its storage.
  [[nodiscard]] TeamPolicy chunk_size(Index teams) const {
    return changed([&](auto& r) { r.chunk = teams; });
  }

  Index size() const { return league_size_; }
  /// For smalti's own use.
  const detail::TeamRequest& request() const { return request_; }

 private:
  template <class Change>
  TeamPolicy changed(const Change& change) const {
    TeamPolicy copy = *this;
    change(copy.request_);
    return copy;
  }

  Index league_size_;
  detail::TeamRequest request_;
};

/// The most scratch memory that one team may have at a level, its threads' included.
SMALTI_API Index scratch_size_max(const Queue& q, int level = 0);

}  // namespace smalti
