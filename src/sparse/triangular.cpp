#include "sparse/triangular.hpp"

#include "sparse/sliced_plan.hpp"

namespace smalti::detail::sparse {
namespace {

/// What a solver may hold: eight times its matrix, or 64 MiB.
Index most_bytes(ScalarType type, const Csr& a) {
  return larger<Index>(64 << 20, 8 * (a.rows * a.offsets.element_bytes() +
                                      a.entries * (a.columns.element_bytes() + size_of(type))));
}

}  // namespace

PlannedTriangle plan_triangle(const Queue& q, ScalarType type, const Csr& a, const TriangleSpec& spec) {
  Backend& backend = *q.backend();
  const Lifetime lifetime = backend.keeps_patterns() ? Lifetime::lasting : Lifetime::temporary;
  auto pattern = std::make_shared<OwnedPattern>(
      arrange(q, a, {spec.upper ? Selection::upper : Selection::lower}, lifetime));
  const Levels levels = find_levels(q, pattern->view);
  if (!backend.portable_only()) {
    const LevelledTriangle triangle{{pattern->view, spec.unit},
                                    spec.upper,
                                    spec.needs_pivots,
                                    levels.of_row.data(),
                                    levels.count,
                                    pattern,
                                    pattern->bytes()};
    if (std::shared_ptr own = backend.plan_triangular(type, triangle)) return {own, levels.count};
  }
  pattern.reset();
  const auto plan = std::make_shared<SlicedPlan>(q, type, a, spec, levels);
  plan->merge_where_it_pays(q, values_of(a), spec.expected_solves, most_bytes(type, a));
  return {plan, levels.count};
}

}  // namespace smalti::detail::sparse
