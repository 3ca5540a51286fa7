// Factorisations, inverses and solves of any size, whose arguments are checked.
#pragma once

#include "lu/steps.hpp"

namespace smalti::detail::lu_steps {

/// `whole` has the matrices in place of a panel.
void factor_or_invert(const Queue& q, const Elimination& whole);
void solve(const Queue& q, ScalarType type, const Dense& lu, const Dense& pivots, bool transpose,
           const Dense& b);

}  // namespace smalti::detail::lu_steps
