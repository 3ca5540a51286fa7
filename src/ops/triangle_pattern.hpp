// From the caller's CSR arrays to the checked pattern of one triangle.
#pragma once

#include <smalti/triangular.hpp>

#include "ops/checks.hpp"

namespace smalti::detail {

/// `a` is square, and its offsets and column indices are in host memory. Throws InvalidArgument for one
/// that is out of range. A missing diagonal entry is left for the caller to find: it has no sources.
TrianglePattern triangle_pattern(const Checks& check, const Csr& a, Triangle triangle, Diagonal diagonal);

}  // namespace smalti::detail
