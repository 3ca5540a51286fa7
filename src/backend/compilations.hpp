// Keeps a call with many shapes from waiting for a compilation of each.
#pragma once

#include <climits>

namespace smalti::detail {

/// The kernels that this thread may still compile unasked. Such a call sets it to 1 while it lasts, and so
/// leaves its other shapes to later calls.
inline int& compilations_left() {
  thread_local int left = INT_MAX;
  return left;
}

}  // namespace smalti::detail
