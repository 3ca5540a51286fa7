// What other operations take from GEMM.
#pragma once

#include "backend/backend.hpp"

namespace smalti::detail {

/// c = beta c for a checked output: what is left of any product that has nothing to add.
void scale_output(Backend& backend, ScalarType type, const Factor& beta, const Dense& c);

}  // namespace smalti::detail
