// Whether strided arrays share memory. Both answers are exact unless the search for a shared element
// runs out of steps, and then they are "no": only a proven overlap is refused.
#pragma once

#include <smalti/detail/descriptors.hpp>

namespace smalti::detail {

/// Whether two non-empty arrays, with elements of the given sizes in bytes, share a byte.
/// Pointer arrays are not followed: they overlap only a view through the same array.
bool overlap(const Dense& a, Index a_bytes, const Dense& b, Index b_bytes);

/// Whether two different positions of a non-empty array are the same element.
bool overlaps_itself(const Dense& a);

/// Whether both have the same element at every position.
bool same_elements(const Dense& a, const Dense& b);

}  // namespace smalti::detail
