// Memory that a team, or one of its threads, has to itself while it runs.
#pragma once

#include <cstdint>

#include <smalti/detail/team/launch.hpp>
#include <smalti/view.hpp>

namespace smalti {

/// The bytes to ask of a policy for `count` elements. They include the padding, so that the sum of several
/// such sizes serves as many arrays, in any order.
template <class T>
SMALTI_FUNCTION constexpr Index scratch_size(Index count) {
  constexpr Index unit = detail::scratch_alignment;
  constexpr Index padding = alignof(T) > unit ? Index{alignof(T)} - unit : 0;
  return (count * Index{sizeof(T)} + unit - 1) / unit * unit + padding;
}

/// Hands out a team's or a thread's scratch memory, which starts with any contents. Threads that make the
/// same requests of their team's get the same arrays. A request that does not fit gives null, and takes
/// nothing.
class Scratch {
 public:
  Scratch() = default;
  SMALTI_FUNCTION Scratch(char* memory, Index bytes) : next_(memory), left_(bytes) {}

  /// `count` elements, aligned for `T` and to 16 bytes at least.
  template <class T>
  SMALTI_FUNCTION T* take(Index count) {
    if (count < 0 || count > left_ / Index{sizeof(T)} || scratch_size<T>(count) > left_) return nullptr;
    char* start = next_;
    if constexpr (alignof(T) > detail::scratch_alignment)
      start += -reinterpret_cast<std::uintptr_t>(start) % alignof(T);
    next_ += scratch_size<T>(count);
    left_ -= scratch_size<T>(count);
    return reinterpret_cast<T*>(start);
  }

  template <class T>
  SMALTI_FUNCTION VectorView<T> vector(Index size) {
    return {take<T>(size), size};
  }
  /// Row-major.
  template <class T>
  SMALTI_FUNCTION MatrixView<T> matrix(Index rows, Index cols) {
    return row_major(take<T>(rows * cols), rows, cols);
  }

 private:
  char* next_ = nullptr;
  Index left_ = 0;
};

}  // namespace smalti
